// The trials of io-bench, which describes them, with Go's standard library.
//
//	go-io TRIAL SUBJECT SIZE SECONDS
package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const (
	bufferBytes      = 64 << 10
	writtenFileBytes = 16 << 20
	queriesAtOnce    = 16
)

var (
	subject string
	size    int
	end     time.Time
	buffer  = make([]byte, bufferBytes)
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(found, expected int) {
	if found != expected {
		log.Fatalf("%d came back, not %d", found, expected)
	}
}

// repeat sums what step gives until the time is up.
func repeat(step func() int) (count int) {
	for time.Now().Before(end) {
		count += step()
	}
	return count
}

func concurrently(goroutines int, step func()) int {
	var total atomic.Int64
	var group sync.WaitGroup
	group.Add(goroutines)
	for i := 0; i < goroutines; i++ {
		go func() {
			total.Add(int64(repeat(func() int { step(); return 1 })))
			group.Done()
		}()
	}
	group.Wait()
	return int(total.Load())
}

func makeLines() (text []byte) {
	for index := 0; len(text) < size; index++ {
		length := 16 + index*index%997%90
		text = append(text, byte(length-1))
		text = append(append(text, bytes.Repeat([]byte("x"), length-2)...), '\n')
	}
	return text
}

// A reader goes to the end of its source, and gives its count and the bytes that it saw.
type reader func(source io.Reader) (count, seen int)

func countBytes(source io.Reader) (count, seen int) {
	for {
		length, err := source.Read(buffer)
		seen += length
		if err == io.EOF {
			return seen, seen
		}
		check(err)
	}
}

func countLines(source io.Reader) (count, seen int) {
	scanner := bufio.NewScanner(source)
	scanner.Buffer(buffer, 1<<30)
	for ; scanner.Scan(); count++ {
		seen += len(scanner.Bytes()) + 1
	}
	check(scanner.Err())
	return count, seen
}

func countBytesOfLines(source io.Reader) (count, seen int) {
	_, seen = countLines(source)
	return seen, seen
}

func countRecords(source io.Reader) (count, seen int) {
	buffered := bufio.NewReaderSize(source, bufferBytes)
	for ; ; count++ {
		length, err := buffered.ReadByte()
		if err == io.EOF {
			return count, seen
		}
		check(err)
		seen += 1 + must(io.ReadFull(buffered, buffer[:length]))
	}
}

// A writer does one step of sending, and gives how many bytes that was.
type writer func(sink io.Writer) int

func blockWriter() writer {
	lines := makeLines()
	return func(sink io.Writer) int { return must(sink.Write(lines)) }
}

func writeLongLine(sink io.Writer) (written int) {
	piece := bytes.Repeat([]byte("x"), 60000)
	for written < size {
		written += must(sink.Write(piece))
	}
	return written + must(sink.Write([]byte("\n")))
}

func transfer(write writer, read reader, isRelayed bool) int {
	network, address := "tcp", subject
	if len(subject) > 5 && subject[:5] == "unix:" {
		network, address = "unix", subject[5:]
	}
	listener := must(net.Listen(network, address))
	defer listener.Close()

	sender := must(net.Dial(network, listener.Addr().String()))
	received := must(listener.Accept())
	if isRelayed {
		go func(from, to net.Conn) {
			must(io.Copy(to, from))
			to.Close()
		}(received, must(net.Dial(network, listener.Addr().String())))
		received = must(listener.Accept())
	}

	sent := make(chan int, 1)
	go func() {
		sent <- repeat(func() int { return write(sender) })
		sender.Close()
	}()
	count, seen := read(received)
	expect(seen, <-sent)
	return count
}

func readStream(read reader) int {
	file := must(os.Open(subject))
	defer file.Close()
	count, seen := read(file)
	expect(seen, size)
	return count
}

func writeStream() int {
	lines := makeLines()
	return repeat(func() (written int) {
		file := must(os.Create(subject))
		buffered := bufio.NewWriterSize(file, bufferBytes)
		for written < writtenFileBytes {
			written += must(buffered.Write(lines))
		}
		check(buffered.Flush())
		expect(int(must(os.Stat(subject)).Size()), written)
		check(file.Close())
		check(os.Remove(subject))
		return written
	})
}

// sized repeats a step that must find size of something, and counts units for each.
func sized(units int, step func() int) int {
	return repeat(func() int { expect(step(), size); return units })
}

func connect() {
	connection := must(net.Dial("tcp", subject)).(*net.TCPConn)
	check(connection.SetLinger(0))
	connection.Close()
}

func ask() int {
	var asked atomic.Int64
	resolver := net.Resolver{PreferGo: true}
	resolver.Dial = func(_ context.Context, network, _ string) (net.Conn, error) {
		return net.Dial(network, subject)
	}
	return concurrently(queriesAtOnce, func() {
		name := fmt.Sprintf("host%d.test.", int(asked.Add(1))%size)
		expect(int(must(resolver.LookupIP(context.Background(), "ip4", name))[0].To4()[0]), 127)
	})
}

var trials = map[string]func() int{
	"bulk":         func() int { return transfer(blockWriter(), countBytes, false) },
	"copy":         func() int { return transfer(blockWriter(), countBytes, true) },
	"lines":        func() int { return transfer(blockWriter(), countLines, false) },
	"records":      func() int { return transfer(blockWriter(), countRecords, false) },
	"long-line":    func() int { return transfer(writeLongLine, countBytesOfLines, false) },
	"read-stream":  func() int { return repeat(func() int { return readStream(countBytes) }) },
	"read-lines":   func() int { return repeat(func() int { return readStream(countLines) }) },
	"write-stream": writeStream,
	"read-whole":   func() int { return sized(1, func() int { return len(must(os.ReadFile(subject))) }) },
	"metadata":     func() int { return sized(1, func() int { return int(must(os.Stat(subject)).Size()) }) },
	"list":         func() int { return sized(size, func() int { return len(must(os.ReadDir(subject))) }) },
	"spawn":        func() int { return sized(1, func() int { return len(must(exec.Command(subject).Output())) }) },
	"connect":      func() int { return concurrently(size, connect) },
	"ask":          ask,
}

func main() {
	if len(os.Args) != 5 || trials[os.Args[1]] == nil {
		log.Fatal("usage: go-io TRIAL SUBJECT SIZE SECONDS")
	}
	subject, size = os.Args[2], must(strconv.Atoi(os.Args[3]))

	start := time.Now()
	end = start.Add(must(time.ParseDuration(os.Args[4] + "s")))
	count := trials[os.Args[1]]()
	fmt.Printf("%.1f\n", float64(count)/time.Since(start).Seconds())
}
