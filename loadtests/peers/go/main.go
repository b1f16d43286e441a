// The workloads of task-bench, on goroutines. Prints one number.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	rounds     = 2_000_000
	messages   = 10_000_000
	spawnBatch = 1000
	pausers    = 100
	capacity   = 1024
	toCancel   = 100_000
	toPark     = 250_000 // A quarter of the others' crowd, since a million take 2.7 GB.

	fanOutWidth       = 4
	sleepers          = 10_000
	sleeps            = 1_000_000
	sleepSpreadMicros = 20_000
	senders           = 16
	inboxCapacity     = 64
	subscribers       = 1000
	contenders        = 100
	poolCapacity      = 16
	askers            = 1000
	groupSize         = 1000
)

func nanosecondsEach(start time.Time, count int) float64 {
	return float64(time.Since(start).Nanoseconds()) / float64(count)
}

// together runs count goroutines and joins them.
func together(count int, body func()) {
	var group sync.WaitGroup
	group.Add(count)
	member := func() {
		body()
		group.Done()
	}
	for i := 0; i < count; i++ {
		go member()
	}
	group.Wait()
}

func spawn() float64 {
	start := time.Now()
	for spawned := 0; spawned < rounds; spawned += spawnBatch {
		together(spawnBatch, func() {})
	}
	return nanosecondsEach(start, rounds)
}

func yield100() float64 {
	start := time.Now()
	together(pausers, func() {
		for i := 0; i < rounds/pausers; i++ {
			runtime.Gosched()
		}
	})
	return nanosecondsEach(start, rounds)
}

func fanOut() float64 {
	start := time.Now()
	for calls := 0; calls < rounds; calls += fanOutWidth {
		together(fanOutWidth, runtime.Gosched)
	}
	return nanosecondsEach(start, rounds)
}

func cpuNanoseconds() float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return float64(usage.Utime.Nano() + usage.Stime.Nano())
}

func timers() float64 {
	var started atomic.Int64
	start := cpuNanoseconds()
	together(sleepers, func() {
		for turn := started.Add(1) - 1; turn < sleeps; turn += sleepers {
			time.Sleep(time.Duration(1+turn*7919%sleepSpreadMicros) * time.Microsecond)
		}
	})
	return (cpuNanoseconds() - start) / sleeps
}

func player(in <-chan int, out chan<- int, limit time.Duration) {
	timer := time.NewTimer(time.Hour)
	timer.Stop()

	for round := 0; round < rounds; round++ {
		if limit == 0 {
			out <- <-in + 1
			continue
		}

		timer.Reset(limit)
		select {
		case ball := <-in:
			timer.Stop()
			out <- ball + 1
		case <-timer.C:
			log.Fatal("timed out")
		}
	}
}

func pingpong(limit time.Duration) float64 {
	there, back := make(chan int, 1), make(chan int, 1)

	start := time.Now()
	there <- 0
	go player(there, back, limit)
	player(back, there, limit)
	return nanosecondsEach(start, 2*rounds)
}

func stream(threads int) float64 {
	runtime.GOMAXPROCS(threads)
	channel := make(chan int, capacity)

	start := time.Now()
	go func() {
		for next := 0; next < messages; next++ {
			channel <- next
		}
		close(channel)
	}()

	sum := 0
	for item := range channel {
		sum += item
	}
	if sum != messages*(messages-1)/2 {
		log.Fatal("wrong sum")
	}
	return nanosecondsEach(start, messages)
}

type record [32]int

func fanIn() float64 {
	inboxes := [2]chan record{make(chan record, inboxCapacity), make(chan record, inboxCapacity)}

	start := time.Now()
	for index := 0; index < senders; index++ {
		go func(inbox chan<- record) {
			for sent := 0; sent < rounds/senders; sent++ {
				inbox <- record{31: 1}
			}
		}(inboxes[index%2])
	}

	var item record
	for received := 0; received < rounds; received += item[31] {
		select {
		case item = <-inboxes[0]:
		case item = <-inboxes[1]:
		}
	}
	return nanosecondsEach(start, rounds)
}

// Go has no broadcast, so each subscriber has a channel.
func broadcast() float64 {
	var unheard sync.WaitGroup
	inboxes := make([]chan int, subscribers)
	for index := range inboxes {
		inboxes[index] = make(chan int, 1)
		go func(inbox <-chan int) {
			for range inbox {
				unheard.Done()
			}
		}(inboxes[index])
	}

	start := time.Now()
	for published := 0; published < rounds/subscribers; published++ {
		unheard.Add(subscribers)
		for _, inbox := range inboxes {
			inbox <- published
		}
		unheard.Wait()
	}
	return nanosecondsEach(start, rounds)
}

func mutex() float64 {
	var lock sync.Mutex
	start := time.Now()
	together(contenders, func() {
		for turn := 0; turn < rounds/contenders; turn++ {
			lock.Lock()
			runtime.Gosched()
			lock.Unlock()
		}
	})
	return nanosecondsEach(start, rounds)
}

// pool is the usual one: a channel that holds the idle items.
func pool() float64 {
	idle := make(chan *int, poolCapacity)
	for len(idle) < poolCapacity {
		idle <- new(int)
	}

	start := time.Now()
	together(contenders, func() {
		for turn := 0; turn < rounds/contenders; turn++ {
			item := <-idle
			runtime.Gosched()
			idle <- item
		}
	})
	return nanosecondsEach(start, rounds)
}

// singleFlight has the first to ask do the work itself, which is cheaper than Weft's own task for it.
func singleFlight() float64 {
	var lock sync.Mutex
	flights := map[string]*sync.WaitGroup{}
	join := func(key string) {
		lock.Lock()
		if flight := flights[key]; flight != nil {
			lock.Unlock()
			flight.Wait()
			return
		}

		flight := new(sync.WaitGroup)
		flight.Add(1)
		flights[key] = flight
		lock.Unlock()

		runtime.Gosched()

		lock.Lock()
		delete(flights, key)
		lock.Unlock()
		flight.Done()
	}

	var started atomic.Int64
	start := time.Now()
	together(askers, func() {
		key := fmt.Sprint("/users/", (started.Add(1)-1)/2)
		for turn := 0; turn < rounds/askers; turn++ {
			join(key)
		}
	})
	return nanosecondsEach(start, rounds)
}

func group() float64 {
	start := time.Now()
	for members := 0; members < rounds; members += groupSize {
		scope, cancel := context.WithCancel(context.Background())
		var waiting atomic.Int64
		together(groupSize, func() {
			if waiting.Add(1) == groupSize {
				cancel()
			}
			<-scope.Done()
		})
		cancel()
	}
	return nanosecondsEach(start, rounds)
}

func residentBytes() float64 {
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		log.Fatal(err)
	}

	var mapped, resident int
	if _, err := fmt.Sscan(string(text), &mapped, &resident); err != nil {
		log.Fatal(err)
	}
	return float64(resident * os.Getpagesize())
}

// crowd gives the bytes that each of count parked goroutines takes, and the time to end them all.
func crowd(count int) (bytesEach, milliseconds float64) {
	scope, cancel := context.WithCancel(context.Background())
	var parked sync.WaitGroup
	var start time.Time
	before := residentBytes()

	parked.Add(count)
	go func() {
		parked.Wait()
		bytesEach = (residentBytes() - before) / float64(count)
		start = time.Now()
		cancel()
	}()

	together(count, func() {
		parked.Done()
		<-scope.Done()
	})
	return bytesEach, nanosecondsEach(start, 1_000_000)
}

func main() {
	benchmarks := map[string]func() float64{
		"spawn":         spawn,
		"yield100":      yield100,
		"pingpong":      func() float64 { return pingpong(0) },
		"chan":          func() float64 { return stream(1) },
		"chan_threads":  func() float64 { return stream(2) },
		"timeout":       func() float64 { return pingpong(30*time.Second) - pingpong(0) },
		"fan_out":       fanOut,
		"timers":        timers,
		"fan_in":        fanIn,
		"broadcast":     broadcast,
		"mutex":         mutex,
		"pool":          pool,
		"single_flight": singleFlight,
		"group":         group,
		"cancel":        func() float64 { _, milliseconds := crowd(toCancel); return milliseconds },
		"rss":           func() float64 { bytes, _ := crowd(toPark); return bytes },
	}
	if len(os.Args) != 2 || benchmarks[os.Args[1]] == nil {
		log.Fatal("usage: go NAME, as for task-bench")
	}

	runtime.GOMAXPROCS(1)
	fmt.Printf("%.3f\n", benchmarks[os.Args[1]]())
}
