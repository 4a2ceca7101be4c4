// Requests to the server, which may be slow because it is compiling, or may have hung.

const CHECK_EVERY_MS = 1000;
const PATIENCE_MS = 10_000;
const SILENT = "The server is not answering. Check that counterplay play is running, then try again.";

async function send(path, body, signal) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let response, reply;
  try {
    response = await fetch(path, { signal, ...(body && post) });
    reply = await response.json();
  } catch {
    throw new Error(SILENT);
  }
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
  return reply;
}

// A GET, or with a `body` a POST. It waits for as long as the server says that it is compiling, and no longer.
export async function ask(path, body, onCompiling = () => {}) {
  const asking = new AbortController(), { signal } = asking;
  const countDown = () => setTimeout(() => asking.abort(), PATIENCE_MS);
  let deadline = countDown(), nextCheck = setTimeout(check, CHECK_EVERY_MS);

  async function check() {
    const status = await send("/api/status", null, signal).catch(() => null);
    if (signal.aborted) return;
    nextCheck = setTimeout(check, CHECK_EVERY_MS);
    if (!status?.compiling) return;
    clearTimeout(deadline);
    deadline = countDown();
    onCompiling();
  }

  try {
    return await send(path, body, signal);
  } finally {
    asking.abort();
    [deadline, nextCheck].forEach(clearTimeout);
  }
}
