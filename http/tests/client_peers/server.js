// A Node server for the client's tests. It takes a port, and for HTTPS a certificate and its key.
const fs = require("fs");
const zlib = require("zlib");
const [port, cert, key] = process.argv.slice(2);

const routes = {
  "/echo": (request, response) => request.pipe(response),
  "/gzip": (request, response) => {
    response.setHeader("Content-Encoding", "gzip");
    request.pipe(zlib.createGzip()).pipe(response);
  },
  "/again": (request, response) => {
    request.resume().on("end", () => response.writeHead(307, { Location: "/echo" }).end("moved"));
  },
  "/port": (request, response) => response.end(`${request.socket.remotePort}`),
  "/cut": (request, response) => response.write("part", () => request.socket.destroy()),
};

const route = (request, response) => routes[request.url](request, response);
const server = cert
  ? require("https").createServer({ cert: fs.readFileSync(cert), key: fs.readFileSync(key) }, route)
  : require("http").createServer(route);
server.keepAliveTimeout = 0;
server.listen(port, "127.0.0.1");
