// Drives `httpbin`, at the URL given, with Node's fetch. It exits with 0 if all is well.
import assert from "node:assert/strict";

const base = process.argv[2];
const post = async (path, body) =>
    (await fetch(base + path, { method: "POST", body, duplex: "half" })).text();

assert.equal(await post("/form?q=1", new URLSearchParams({ "a b": "ü&=+" })), "q=1\na b=ü&=+\n");

const form = new FormData();
form.append('say "hi"', "ü");
form.append("file", new Blob(["--\r\n--"]), "a.txt");
assert.equal(await post("/form", form), 'say "hi"=ü\nfile=--\r\n--\n');
assert.equal(await post("/upload", form), "parts=2\nbytes=8\n");

const text = "0123456789".repeat(30000);
assert.equal(await post("/echo", new Blob([text]).stream()), text);
