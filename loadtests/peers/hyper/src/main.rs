//! The plain-text route on hyper, with a single-threaded runtime and a listener for each thread.
//!
//!     hyper PORT THREADS

use std::convert::Infallible;
use std::{env, io, thread};

use hyper::header::{HeaderValue, CONNECTION, CONTENT_TYPE, SERVER};
use hyper::server::conn::Http;
use hyper::service::service_fn;
use hyper::{Body, Request, Response, StatusCode};
use tokio::net::TcpSocket;

async fn respond(request: Request<Body>) -> Result<Response<Body>, Infallible> {
    let mut response = Response::new(Body::empty());
    if request.uri().path() == "/plaintext" {
        *response.body_mut() = Body::from("Hello, World!");
    } else {
        *response.status_mut() = StatusCode::NOT_FOUND;
    }

    let headers = response.headers_mut();
    headers.insert(SERVER, HeaderValue::from_static("hyper"));
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/plain"));

    // hyper closes when asked to, but does not say so, and wrk would count that as an error.
    if let Some(wish) = request.headers().get(CONNECTION) {
        headers.insert(CONNECTION, wish.clone());
    }
    Ok(response)
}

async fn serve(port: u16) -> io::Result<()> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseport(true)?;
    socket.bind(([127, 0, 0, 1], port).into())?;
    let listener = socket.listen(65535)?;

    let mut http = Http::new();
    http.http1_only(true).pipeline_flush(true);
    loop {
        let (peer, _) = listener.accept().await?;
        peer.set_nodelay(true)?;
        tokio::spawn(http.serve_connection(peer, service_fn(respond)));
    }
}

fn run(port: u16) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build();
    runtime.and_then(|runtime| runtime.block_on(serve(port))).expect("cannot serve");
}

fn main() {
    let number = |index| -> u16 {
        let argument = env::args().nth(index).and_then(|text| text.parse().ok());
        argument.expect("usage: hyper PORT THREADS")
    };
    let port = number(1);

    for _ in 1..number(2) {
        thread::spawn(move || run(port));
    }
    run(port);
}
