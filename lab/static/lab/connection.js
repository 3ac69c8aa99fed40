// A WebSocket that comes back by itself.

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 3000;
const PATIENCE_MS = 10_000;

/** Returns send(message), which tells whether the message left. Nothing is sent twice. */
export function connect(path, { onView, onLost }) {
  let socket, watchdog;
  let retry = FIRST_RETRY_MS;

  // A dropped network can leave a socket open but silent, so an overdue frame counts as a loss.
  function expectFrame(seconds) {
    clearTimeout(watchdog);
    watchdog = setTimeout(lose, 1000 * seconds + PATIENCE_MS);
  }

  function lose() {
    clearTimeout(watchdog);
    socket.onmessage = socket.onclose = null;
    socket.close();
    // The jitter keeps a whole room from knocking at once after a restart.
    setTimeout(open, retry * (1 + Math.random() / 2));
    retry = Math.min(2 * retry, LAST_RETRY_MS);
    onLost();
  }

  function open() {
    socket = new WebSocket(new URL(path, location.href).href.replace(/^http/, "ws"));
    socket.onclose = lose;
    socket.onmessage = (event) => {
      const view = JSON.parse(event.data);
      retry = FIRST_RETRY_MS;
      clearTimeout(watchdog);
      if (view.stage === "play" && !view.paused && !view.stopped) {
        expectFrame(view.play.seconds_left);
      }
      onView(view);
    };
  }

  open();
  return (message) => {
    if (socket.readyState !== WebSocket.OPEN) return false;
    socket.send(JSON.stringify(message));
    expectFrame(0);
    return true;
  };
}
