// The metrics of http-bench, on Prometheus's own client library. Arguments: PORT THREADS.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path"
	"runtime"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

var orders = prometheus.NewCounterVec(
	prometheus.CounterOpts{Name: "shop_orders_total", Help: "Orders."}, []string{"shop", "state"})

// The buckets are Weft's default ones.
var times = prometheus.NewHistogramVec(prometheus.HistogramOpts{
	Name: "shop_order_seconds",
	Help: "Times.",
	Buckets: []float64{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
		0.5, 1, 2.5, 5, 10},
}, []string{"shop"})

func noteOrders(reply http.ResponseWriter, request *http.Request) {
	left, _ := strconv.Atoi(path.Base(request.URL.Path))
	for ; left > 0; left-- {
		shop := fmt.Sprint("shop", left)
		orders.WithLabelValues(shop, "paid").Add(float64(left * left))
		if left%10 == 0 {
			times.WithLabelValues(shop).Observe(float64(left) / 997)
		}
	}
	io.WriteString(reply, "ok")
}

func main() {
	threads, _ := strconv.Atoi(os.Args[2])
	runtime.GOMAXPROCS(threads)

	// The default registry would also collect the figures of the process, which takes longer.
	registry := prometheus.NewRegistry()
	registry.MustRegister(orders, times)

	http.HandleFunc("/orders/", noteOrders)
	http.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], nil))
}
