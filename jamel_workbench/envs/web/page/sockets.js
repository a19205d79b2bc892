// Holds back what the app would write to a socket, and reports each message by its address.
(() => {
  "use strict";
  const report = console.debug;
  globalThis[Symbol.for("jamel")].holdSockets = () => {
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (message) {
      if (this.readyState !== WebSocket.OPEN)
        send.call(this, message); // sends nothing, and fails as it should
      else if (this.protocol !== "vite-hmr") report("jamel:held", this.url);
    };
    delete globalThis.WebSocketStream;
    delete globalThis.WebTransport;
  };
})();
