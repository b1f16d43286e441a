// Go's net/http doing what client-bench does, with the same arguments.
package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"
	"time"
)

const warmUp = 400 * time.Millisecond

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func send(client *http.Client, url string, upload []byte) (*http.Response, error) {
	if len(upload) == 0 {
		return client.Get(url)
	}
	return client.Post(url, "application/octet-stream", bytes.NewReader(upload))
}

func main() {
	major := int(must(strconv.ParseFloat(os.Args[1], 64)))
	callers := must(strconv.Atoi(os.Args[2]))
	duration := must(time.ParseDuration(os.Args[3] + "s"))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(os.Args[4])))
	upload := bytes.Repeat([]byte("x"), must(strconv.Atoi(os.Args[5])))
	replySize := must(strconv.Atoi(os.Args[6]))
	urls := os.Args[7:]

	client := &http.Client{Transport: &http.Transport{
		TLSClientConfig:     &tls.Config{RootCAs: roots},
		ForceAttemptHTTP2:   major == 2,
		MaxIdleConnsPerHost: callers,
	}}

	var sent, replies atomic.Int64
	for i := 0; i < callers; i++ {
		go func() {
			var body bytes.Buffer
			for ; ; replies.Add(1) {
				response := must(send(client, urls[int(sent.Add(1))%len(urls)], upload))
				body.Reset()
				must(body.ReadFrom(response.Body))
				response.Body.Close()

				if response.StatusCode != 200 || body.Len() != replySize || response.ProtoMajor != major {
					log.Fatalf("a wrong reply: %s %s, of %d bytes", response.Proto, response.Status, body.Len())
				}
			}
		}()
	}

	time.Sleep(warmUp)
	before := replies.Load()
	fmt.Println(0)
	time.Sleep(duration)
	fmt.Println(replies.Load() - before)
	time.Sleep(10 * time.Second) // The harness ends it.
}
