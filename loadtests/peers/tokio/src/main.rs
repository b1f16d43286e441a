//! The workloads of task-bench, on tokio's single-threaded scheduler. Prints one number.

use std::future::{pending, Future};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc::{channel, Receiver, Sender};
use tokio::sync::{broadcast, Mutex, Semaphore};
use tokio::task::{spawn_blocking, yield_now, JoinHandle, JoinSet};

const ROUNDS: u64 = 2_000_000;
const MESSAGES: u64 = 10_000_000;
const SPAWN_BATCH: usize = 1000;
const PAUSERS: u64 = 100;
const CAPACITY: usize = 1024;
const TO_CANCEL: u64 = 100_000;
const TO_PARK: u64 = 1_000_000;
const FAN_OUT: u64 = 4;
const SLEEPERS: u64 = 10_000;
const SLEEPS: u64 = 1_000_000;
const SLEEP_SPREAD_MICROS: u64 = 20_000;
const SENDERS: u64 = 16;
const INBOX_CAPACITY: usize = 64;
const SUBSCRIBERS: u64 = 1000;
const CONTENDERS: u64 = 100;
const POOL_CAPACITY: usize = 16;
const GROUP_SIZE: u64 = 1000;
const JOBS: u64 = 200_000;
const JOBS_AT_ONCE: u64 = 16;

/// Only one thread counts, so it needs no read-modify-write.
static COUNT: AtomicU64 = AtomicU64::new(0);

fn count_one() {
    COUNT.store(COUNT.load(Relaxed) + 1, Relaxed);
}

fn run<T>(work: impl Future<Output = T>) -> T {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.max_blocking_threads(4);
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

/// Spawns `count` tasks, and joins them.
async fn together<F: Future<Output = ()> + Send + 'static>(count: u64, task: impl Fn(u64) -> F) {
    let tasks: Vec<_> = (0..count).map(|index| tokio::spawn(task(index))).collect();
    join_all(tasks).await;
}

async fn pause_often() {
    for _ in 0..ROUNDS / PAUSERS {
        yield_now().await;
    }
}

async fn yield100() -> f64 {
    let start = Instant::now();
    together(PAUSERS, |_| pause_often()).await;
    nanoseconds_each(start, ROUNDS)
}

async fn fan_out() -> f64 {
    let start = Instant::now();
    for _ in 0..ROUNDS / FAN_OUT {
        together(FAN_OUT, |_| yield_now()).await;
    }
    nanoseconds_each(start, ROUNDS)
}

fn cpu_nanoseconds() -> f64 {
    let figures = std::fs::read_to_string("/proc/self/schedstat").unwrap();
    figures.split(' ').next().unwrap().parse().unwrap()
}

async fn sleep_often(first: u64) {
    for turn in (first..SLEEPS).step_by(SLEEPERS as usize) {
        tokio::time::sleep(Duration::from_micros(1 + turn * 7919 % SLEEP_SPREAD_MICROS)).await;
    }
}

async fn timers() -> f64 {
    let start = cpu_nanoseconds();
    together(SLEEPERS, sleep_often).await;
    (cpu_nanoseconds() - start) / SLEEPS as f64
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

async fn send_records(inbox: Sender<[u64; 32]>) {
    for _ in 0..ROUNDS / SENDERS {
        inbox.send([1; 32]).await.unwrap();
    }
}

async fn fan_in() -> f64 {
    let (left, mut from_left) = channel(INBOX_CAPACITY);
    let (right, mut from_right) = channel(INBOX_CAPACITY);

    let start = Instant::now();
    for index in 0..SENDERS as usize {
        tokio::spawn(send_records([&left, &right][index % 2].clone()));
    }

    let mut received = 0;
    while received < ROUNDS {
        let item = tokio::select! {
            biased;
            item = from_left.recv() => item,
            item = from_right.recv() => item,
        };
        received += item.unwrap()[31];
    }
    nanoseconds_each(start, ROUNDS)
}

async fn listen_to_all(mut news: broadcast::Receiver<u64>) {
    while news.recv().await.is_ok() {
        count_one();
    }
}

async fn broadcast() -> f64 {
    let (news, _) = broadcast::channel(CAPACITY);
    for _ in 0..SUBSCRIBERS {
        tokio::spawn(listen_to_all(news.subscribe()));
    }

    let start = Instant::now();
    for published in 1..=ROUNDS / SUBSCRIBERS {
        news.send(published).unwrap();
        while COUNT.load(Relaxed) < published * SUBSCRIBERS {
            yield_now().await;
        }
    }
    nanoseconds_each(start, ROUNDS)
}

async fn take_turns(mutex: Arc<Mutex<u64>>) {
    for _ in 0..ROUNDS / CONTENDERS {
        let mut count = mutex.lock().await;
        yield_now().await;
        *count += 1;
    }
}

async fn mutex() -> f64 {
    let mutex = Arc::new(Mutex::new(0));
    let start = Instant::now();
    together(CONTENDERS, |_| take_turns(mutex.clone())).await;
    nanoseconds_each(start, ROUNDS)
}

/// The usual one: a semaphore, and a list of the idle items.
struct Pool {
    places: Semaphore,
    idle: std::sync::Mutex<Vec<u64>>,
}

async fn borrow_often(pool: Arc<Pool>) {
    for _ in 0..ROUNDS / CONTENDERS {
        let _place = pool.places.acquire().await.unwrap();
        let item = pool.idle.lock().unwrap().pop().unwrap_or_default();
        yield_now().await;
        pool.idle.lock().unwrap().push(item);
    }
}

async fn pool() -> f64 {
    let pool = Arc::new(Pool {
        places: Semaphore::new(POOL_CAPACITY),
        idle: Default::default(),
    });
    let start = Instant::now();
    together(CONTENDERS, |_| borrow_often(pool.clone())).await;
    nanoseconds_each(start, ROUNDS)
}

async fn group() -> f64 {
    let mut members = JoinSet::new();
    let start = Instant::now();
    for round in 1..=ROUNDS / GROUP_SIZE {
        for _ in 0..GROUP_SIZE {
            members.spawn(park());
        }
        while COUNT.load(Relaxed) < round * GROUP_SIZE {
            yield_now().await;
        }
        members.shutdown().await;
    }
    nanoseconds_each(start, ROUNDS)
}

async fn offload_often() {
    for _ in 0..JOBS / JOBS_AT_ONCE {
        spawn_blocking(|| ()).await.unwrap();
    }
}

async fn offload() -> f64 {
    let start = Instant::now();
    together(JOBS_AT_ONCE, |_| offload_often()).await;
    nanoseconds_each(start, JOBS)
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
        "fan_out" => run(fan_out()),
        "timers" => run(timers()),
        "fan_in" => run(fan_in()),
        "broadcast" => run(broadcast()),
        "mutex" => run(mutex()),
        "pool" => run(pool()),
        "group" => run(group()),
        "offload" => run(offload()),
        "cancel" => run(crowd(TO_CANCEL)).1,
        "rss" => run(crowd(TO_PARK)).0,
        name => panic!("there is no benchmark named {name:?}"),
    };
    println!("{figure:.3}");
}
