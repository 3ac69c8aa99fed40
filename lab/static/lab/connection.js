// A WebSocket that comes back by itself.

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 3000;

/** Returns send(message), which tells whether the message left. Nothing is sent twice. */
export function connect(path, { onView, onOnline }) {
  let socket;
  let retry = FIRST_RETRY_MS;

  function open() {
    socket = new WebSocket(new URL(path, location.href).href.replace(/^http/, "ws"));
    socket.onmessage = (event) => {
      retry = FIRST_RETRY_MS;
      onOnline(true);
      onView(JSON.parse(event.data));
    };
    socket.onclose = () => {
      onOnline(false);
      // The jitter keeps a whole room from knocking at once after a restart.
      setTimeout(open, retry * (1 + Math.random() / 2));
      retry = Math.min(2 * retry, LAST_RETRY_MS);
    };
  }

  open();
  return (message) => {
    const online = socket.readyState === WebSocket.OPEN;
    if (online) socket.send(JSON.stringify(message));
    return online;
  };
}
