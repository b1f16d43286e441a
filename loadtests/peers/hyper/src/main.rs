//! The benchmark routes on hyper, with a single-threaded runtime and a listener for each thread.
//!
//!     hyper PORT THREADS [CERTIFICATE KEY]

use std::collections::HashSet;
use std::pin::Pin;
use std::time::Duration;
use std::{env, io, thread};

use hyper::header::{HeaderValue, CONNECTION, CONTENT_TYPE, SERVER};
use hyper::server::conn::Http;
use hyper::service::service_fn;
use hyper::{Body, Request, Response, StatusCode};
use openssl::error::ErrorStack;
use openssl::ssl::{select_next_proto, AlpnError, Ssl, SslAcceptor, SslFiletype, SslMethod};
use tokio::net::{TcpSocket, TcpStream};
use tokio_openssl::SslStream;

thread_local! {
    static RESOURCES: HashSet<String> = (0..100).map(|n| format!("/api/resource{n}")).collect();
}

fn name_item(path: &str) -> Option<Body> {
    let (resource, item) = path.rsplit_once('/')?;
    RESOURCES.with(|all| all.contains(resource)).then(|| Body::from(item.to_owned()))
}

async fn respond(mut request: Request<Body>) -> hyper::Result<Response<Body>> {
    let body = match request.uri().path() {
        "/plaintext" => Some(Body::from("Hello, World!")),
        "/upload" => {
            hyper::body::to_bytes(request.body_mut()).await?;
            Some(Body::from("ok"))
        }
        "/wait" => {
            Box::pin(tokio::time::sleep(Duration::from_millis(1))).await;
            Some(Body::from("ok"))
        }
        path => name_item(path),
    };

    let status = if body.is_some() { StatusCode::OK } else { StatusCode::NOT_FOUND };
    let mut response = Response::new(body.unwrap_or_default());
    *response.status_mut() = status;

    let headers = response.headers_mut();
    headers.insert(SERVER, HeaderValue::from_static("hyper"));
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/plain"));

    // hyper closes when asked to, but does not say so, and wrk would count that as an error.
    if let Some(wish) = request.headers().get(CONNECTION) {
        headers.insert(CONNECTION, wish.clone());
    }
    Ok(response)
}

fn load_tls(certificate: String, key: String) -> Result<SslAcceptor, ErrorStack> {
    let mut tls = SslAcceptor::mozilla_intermediate_v5(SslMethod::tls())?;
    tls.set_ciphersuites("TLS_AES_128_GCM_SHA256")?;
    tls.set_certificate_chain_file(certificate)?;
    tls.set_private_key_file(key, SslFiletype::PEM)?;
    tls.set_alpn_select_callback(|_, offer| {
        select_next_proto(b"\x02h2", offer).ok_or(AlpnError::NOACK)
    });
    Ok(tls.build())
}

async fn serve_securely(mut http: Http, mut peer: SslStream<TcpStream>) {
    if Pin::new(&mut peer).accept().await.is_ok() {
        if peer.ssl().selected_alpn_protocol().is_some() {
            http.http2_only(true);
        }
        let _ = http.serve_connection(peer, service_fn(respond)).await;
    }
}

async fn serve(port: u16, tls: Option<SslAcceptor>) -> io::Result<()> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseport(true)?;
    socket.bind(([127, 0, 0, 1], port).into())?;
    let listener = socket.listen(65535)?;

    let mut http = Http::new();
    http.http1_only(true).pipeline_flush(true);
    loop {
        let (peer, _) = listener.accept().await?;
        peer.set_nodelay(true)?;
        if let Some(tls) = &tls {
            let peer = SslStream::new(Ssl::new(tls.context())?, peer)?;
            tokio::spawn(serve_securely(http.clone(), peer));
        } else {
            tokio::spawn(http.serve_connection(peer, service_fn(respond)));
        }
    }
}

fn run(port: u16, tls: Option<SslAcceptor>) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.and_then(|runtime| runtime.block_on(serve(port, tls))).expect("cannot serve");
}

fn main() {
    let number = |index| -> u16 {
        let argument = env::args().nth(index).and_then(|text| text.parse().ok());
        argument.expect("usage: hyper PORT THREADS [CERTIFICATE KEY]")
    };
    let port = number(1);
    let files = env::args().nth(3).zip(env::args().nth(4));
    let tls = files.map(|(certificate, key)| load_tls(certificate, key).expect("cannot load"));

    for _ in 1..number(2) {
        let tls = tls.clone();
        thread::spawn(move || run(port, tls));
    }
    run(port, tls);
}
