// Node's ws as the other end of an echo: it sends messages of many shapes, checks what comes back,
// and closes with 4000. Given a URL it is the client; otherwise it serves once and prints its port.
//
//   node websocket_peer.js plain|compressed [URL]
const assert = require('assert');
const {randomBytes} = require('crypto');
const {once} = require('events');
const WebSocket = require('ws');

const [mode, url] = process.argv.slice(2);
const perMessageDeflate = mode === 'compressed' && {threshold: 0};

async function expectEcho(socket, ...fragments) {
  const binary = typeof fragments[0] !== 'string';
  fragments.forEach((data, i) => socket.send(data, {binary, fin: i === fragments.length - 1}));

  const [data, isBinary] = await once(socket, 'message');
  assert.equal(isBinary, binary);
  assert(data.equals(Buffer.concat(fragments.map(each => Buffer.from(each)))));
}

async function exercise(socket) {
  assert.equal(socket.extensions, perMessageDeflate ? 'permessage-deflate' : '');

  for (const size of [0, 1, 125, 126, 65535, 65536, 600000]) {
    await expectEcho(socket, randomBytes(size));
    await expectEcho(socket, 'x'.repeat(size));
  }
  await expectEcho(socket, 'naïve ', '', '日本語 '.repeat(100), '🧵');

  socket.ping('there?');
  assert.equal(await once(socket, 'pong'), 'there?');

  socket.close(4000, 'done');
  assert.equal((await once(socket, 'close'))[0], 4000);
}

async function main() {
  if (url) {
    const socket = new WebSocket(url, {perMessageDeflate});
    await once(socket, 'open');
    return exercise(socket);
  }

  const server = new WebSocket.Server({host: '127.0.0.1', port: 0, perMessageDeflate});
  await once(server, 'listening');
  console.log(server.address().port);
  await exercise((await once(server, 'connection'))[0]);
  server.close();
}

main();
