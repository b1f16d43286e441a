// The feature routes of http-bench, on net/http. Arguments: PORT THREADS.
package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
)

var zeros = make([]byte, 64*1024)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

var compressors = sync.Pool{New: func() any {
	compressor, _ := gzip.NewWriterLevel(nil, 4)
	return compressor
}}

// Patterns with parameters need a later Go than Debian 12 has.
func segment(request *http.Request, index int) string {
	return strings.SplitN(request.URL.Path, "/", index+2)[index]
}

func number(request *http.Request, index int) int {
	value, _ := strconv.Atoi(segment(request, index))
	return value
}

func search(reply http.ResponseWriter, request *http.Request) {
	session, err := request.Cookie("session")
	if err != nil {
		http.Error(reply, err.Error(), http.StatusBadRequest)
		return
	}

	http.SetCookie(reply, &http.Cookie{Name: "seen", Value: session.Value, Path: "/",
		HttpOnly: true, SameSite: http.SameSiteLaxMode})
	fmt.Fprintf(reply, "%s: %s", segment(request, 2), request.URL.Query().Get("q"))
}

func submit(reply http.ResponseWriter, request *http.Request) {
	io.WriteString(reply, request.PostFormValue("last"))
}

func countParts(reply http.ResponseWriter, request *http.Request) {
	parts, err := request.MultipartReader()
	var total int64
	for err == nil {
		var part io.Reader
		if part, err = parts.NextRawPart(); err == nil {
			size, _ := io.Copy(io.Discard, part)
			total += size
		}
	}
	fmt.Fprint(reply, total)
}

func withBody(answer func(http.ResponseWriter, []byte)) http.HandlerFunc {
	return func(reply http.ResponseWriter, request *http.Request) {
		body := buffers.Get().(*bytes.Buffer)
		defer buffers.Put(body)

		body.Reset()
		body.ReadFrom(request.Body)
		answer(reply, body.Bytes())
	}
}

func acknowledge(reply http.ResponseWriter, _ []byte) {
	io.WriteString(reply, "ok")
}

func echoCompressed(reply http.ResponseWriter, body []byte) {
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)

	reply.Header().Set("Content-Encoding", "gzip")
	compressor.Reset(reply)
	compressor.Write(body)
	compressor.Close()
}

func streamPieces(reply http.ResponseWriter, request *http.Request) {
	piece := zeros[:number(request, 3)]
	for left := number(request, 2); left > 0; left-- {
		reply.Write(piece)
	}
}

// A burst of events is flushed once, at its end, as Weft does by itself.
func sendEvents(reply http.ResponseWriter, request *http.Request) {
	reply.Header().Set("Content-Type", "text/event-stream")
	for left := number(request, 2); left > 0; left-- {
		fmt.Fprintf(reply, "event: %s\ndata: %s\n\n", "tick", `{"price": 42}`)
	}
}

// Like Weft's default sink, it writes each line at once, and with no time.
var lines = log.New(os.Stderr, "info: ", 0)

func writeLog(reply http.ResponseWriter, request *http.Request) {
	user := segment(request, 3)
	for left := number(request, 2); left > 0; left-- {
		lines.Printf("order %d of %s was shipped to %s", left, user, "Zürich, Main Street")
	}
	io.WriteString(reply, "ok")
}

func main() {
	threads, _ := strconv.Atoi(os.Args[2])
	runtime.GOMAXPROCS(threads)

	http.HandleFunc("/users/", search)
	http.HandleFunc("/upload", withBody(acknowledge))
	http.HandleFunc("/form", submit)
	http.HandleFunc("/parts", countParts)
	http.HandleFunc("/echo", withBody(echoCompressed))
	http.HandleFunc("/stream/", streamPieces)
	http.HandleFunc("/events/", sendEvents)
	http.HandleFunc("/log/", writeLog)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], nil))
}
