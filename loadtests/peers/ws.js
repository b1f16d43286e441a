// Node's ws doing what httpbin's /ws and the chat example's rooms do.
//
//   node ws.js PORT
const {WebSocketServer} = require('ws');

// For a client that offers it, compression is as fast as zlib has it, and as Weft's is.
const perMessageDeflate = {threshold: 128, zlibDeflateOptions: {level: 1}};
const options = {host: '127.0.0.1', port: Number(process.argv[2]), perMessageDeflate};
const server = new WebSocketServer(options);

function broadcast(line) {
  const post = Buffer.from(JSON.stringify({from: 'anonymous', text: line.toString()}));
  for (const member of server.clients) member.send(post, {binary: false});
}

server.on('connection', (socket, request) => {
  const echo = (data, binary) => socket.send(data, {binary});
  socket.on('message', request.url === '/ws' ? echo : broadcast);
  socket.on('error', () => socket.terminate());
});
