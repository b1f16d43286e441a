//! The workloads of task-bench, on tokio's single-threaded scheduler. Prints one number.

use std::future::{pending, Future};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tokio::sync::mpsc::{channel, Receiver, Sender};
use tokio::task::{yield_now, JoinHandle};

const ROUNDS: u64 = 2_000_000;
const MESSAGES: u64 = 10_000_000;
const SPAWN_BATCH: usize = 1000;
const PAUSERS: u64 = 100;
const CAPACITY: usize = 1024;
const TO_CANCEL: u64 = 100_000;
const TO_PARK: u64 = 1_000_000;

/// Only one thread counts, so it needs no read-modify-write.
static COUNT: AtomicU64 = AtomicU64::new(0);

fn count_one() {
    COUNT.store(COUNT.load(Relaxed) + 1, Relaxed);
}

fn run<T>(work: impl Future<Output = T>) -> T {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_time().build().unwrap().block_on(work)
}

fn nanoseconds_each(start: Instant, count: u64) -> f64 {
    start.elapsed().as_nanos() as f64 / count as f64
}

async fn join_all(tasks: impl IntoIterator<Item = JoinHandle<()>>) {
    for task in tasks {
        task.await.unwrap();
    }
}

async fn spawn() -> f64 {
    let mut tasks = Vec::with_capacity(SPAWN_BATCH);
    let start = Instant::now();
    while COUNT.load(Relaxed) < ROUNDS {
        tasks.extend((0..SPAWN_BATCH).map(|_| tokio::spawn(async { count_one() })));
        join_all(tasks.drain(..)).await;
    }
    nanoseconds_each(start, ROUNDS)
}

async fn pause_often() {
    for _ in 0..ROUNDS / PAUSERS {
        yield_now().await;
    }
}

async fn yield100() -> f64 {
    let start = Instant::now();
    let tasks: Vec<_> = (0..PAUSERS).map(|_| tokio::spawn(pause_often())).collect();
    join_all(tasks).await;
    nanoseconds_each(start, ROUNDS)
}

async fn player(mut input: Receiver<u64>, output: Sender<u64>, limit: Option<Duration>) {
    for _ in 0..ROUNDS {
        let ball = match limit {
            Some(limit) => tokio::time::timeout(limit, input.recv()).await.unwrap(),
            None => input.recv().await,
        };
        // Nobody is left to take the very last ball.
        output.send(ball.unwrap() + 1).await.ok();
    }
}

async fn pingpong(limit: Option<Duration>) -> f64 {
    let (there, arrivals) = channel(1);
    let (back, returns) = channel(1);

    let start = Instant::now();
    there.send(0).await.unwrap();
    let first = tokio::spawn(player(returns, there, limit));
    join_all([first, tokio::spawn(player(arrivals, back, limit))]).await;
    nanoseconds_each(start, 2 * ROUNDS)
}

async fn produce(output: Sender<u64>) {
    for next in 0..MESSAGES {
        output.send(next).await.unwrap();
    }
}

async fn consume(mut input: Receiver<u64>) {
    let mut sum = 0;
    while let Some(item) = input.recv().await {
        sum += item;
    }
    assert_eq!(sum, MESSAGES * (MESSAGES - 1) / 2);
}

async fn chan(across_threads: bool) -> f64 {
    let (output, input) = channel(CAPACITY);

    let start = Instant::now();
    if across_threads {
        std::thread::spawn(|| run(produce(output)));
    } else {
        tokio::spawn(produce(output));
    }
    join_all([tokio::spawn(consume(input))]).await;
    nanoseconds_each(start, MESSAGES)
}

fn resident_bytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS:"));
    let kilobytes = line.unwrap().split_whitespace().nth(1).unwrap();
    kilobytes.parse::<f64>().unwrap() * 1024.0
}

async fn park() {
    count_one();
    pending().await
}

/// The bytes that each of `count` parked tasks takes, and the milliseconds to cancel and join all.
async fn crowd(count: u64) -> (f64, f64) {
    let before = resident_bytes();
    let tasks: Vec<_> = (0..count).map(|_| tokio::spawn(park())).collect();
    while COUNT.load(Relaxed) < count {
        yield_now().await;
    }
    let bytes_each = (resident_bytes() - before) / count as f64;

    let start = Instant::now();
    tasks.iter().for_each(JoinHandle::abort);
    for task in tasks {
        assert!(task.await.unwrap_err().is_cancelled());
    }
    (bytes_each, nanoseconds_each(start, 1_000_000))
}

fn main() {
    let figure = match std::env::args().nth(1).unwrap_or_default().as_str() {
        "spawn" => run(spawn()),
        "yield100" => run(yield100()),
        "pingpong" => run(pingpong(None)),
        "chan" => run(chan(false)),
        "chan_threads" => run(chan(true)),
        "timeout" => run(pingpong(Some(Duration::from_secs(30)))) - run(pingpong(None)),
        "cancel" => run(crowd(TO_CANCEL)).1,
        "rss" => run(crowd(TO_PARK)).0,
        name => panic!("there is no benchmark named {name:?}"),
    };
    println!("{figure:.3}");
}
