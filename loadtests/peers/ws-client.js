// Node's ws doing what websocket-load does for an echo of text, with the same arguments.
const fs = require('fs');
const {setTimeout: sleep} = require('timers/promises');
const {WebSocket} = require('ws');

const WARM_UP_MS = 400;
const [url, connections, depth, seconds, file] = process.argv.slice(3);
const message = fs.readFileSync(file);
let count = 0;

function converse() {
  const socket = new WebSocket(url, {perMessageDeflate: false});
  const say = () => socket.send(message, {binary: false});

  socket.on('open', () => Array.from({length: Number(depth)}, say));
  socket.on('message', (data) => {
    if (!data.equals(message)) throw new Error(`a wrong message: ${data}`);
    count++;
    say();
  });
}

async function main() {
  Array.from({length: Number(connections)}, converse);
  await sleep(WARM_UP_MS);
  count = 0;
  console.log('0');
  await sleep(1000 * seconds);
  console.log(String(count));
}

main();
