// Knows what the browser still owes the app (a decoded image, a database's answer, a message, a transition's end), so
// that settling waits for exactly that, and for nothing when there is nothing.
(() => {
  "use strict";
  const jamel = globalThis[Symbol.for("jamel")];
  const RealPromise = Promise;
  const listen = EventTarget.prototype.addEventListener;
  const post = MessagePort.prototype.postMessage;
  const owed = new Set();
  const PATIENCE = 3000;
  let posts = 0;
  let reported = 0;

  const channel = new MessageChannel();
  const hoppers = [];
  channel.port1.onmessage = () => hoppers.shift()();
  // Lets the tasks that are already queued run.
  jamel.hop = () =>
    new RealPromise((resolve) => {
      hoppers[hoppers.length] = resolve;
      post.call(channel.port2, 0);
    });

  // Passes what a method returns through `after`. A proxy still looks native to an app that checks.
  jamel.wrap = (owner, names, after) => {
    for (const name of names.split(" ")) {
      if (!owner?.[name]) continue;
      owner[name] = new Proxy(owner[name], {
        apply: (method, self, args) => after(Reflect.apply(method, self, args), self, args),
      });
    }
  };

  function owe(patience = PATIENCE) {
    let done;
    const debt = new RealPromise((resolve) => {
      const timeout = jamel.realTimeout(() => done(), patience);
      done = () => (jamel.clearRealTimeout(timeout), owed.delete(debt), resolve());
    });
    owed.add(debt);
    return done;
  }

  function until(target, events, patience) {
    const done = owe(patience);
    for (const event of events.split(" ")) listen.call(target, event, done, { once: true });
  }

  const { then } = RealPromise.prototype;
  function promised(promise) {
    const done = owe();
    const rethrow = (error) => {
      done();
      throw error;
    };
    return then.call(promise, (value) => (done(), value), rethrow);
  }

  const of = (name) => globalThis[name]?.prototype;
  const { wrap } = jamel;
  wrap(globalThis, "createImageBitmap", promised);
  wrap(WebAssembly, "compile compileStreaming instantiate instantiateStreaming", promised);
  wrap(of("Response"), "arrayBuffer blob formData json text", promised);
  wrap(of("Blob"), "arrayBuffer text", promised);
  wrap(of("SubtleCrypto"), "decrypt deriveBits deriveKey digest encrypt generateKey importKey sign verify", promised);
  wrap(of("Clipboard"), "read readText write writeText", promised);
  wrap(of("FontFace"), "load", promised);
  wrap(of("HTMLImageElement"), "decode", promised);
  wrap(of("Element"), "requestFullscreen", promised);
  wrap(of("Document"), "exitFullscreen", promised);
  wrap(of("FileReader"), "readAsArrayBuffer readAsBinaryString readAsDataURL readAsText", (_, reader) =>
    until(reader, "loadend"),
  );
  wrap(of("IDBFactory"), "open deleteDatabase", (request) => (until(request, "success error blocked"), request));
  wrap(of("IDBDatabase"), "transaction", (transaction) => (until(transaction, "complete abort"), transaction));
  wrap(of("History"), "back forward go", () => until(globalThis, "popstate", 300));
  for (const owner of [globalThis, of("MessagePort"), of("Worker")]) wrap(owner, "postMessage", () => void posts++);
  if (of("HTMLCanvasElement")) {
    const { toBlob } = of("HTMLCanvasElement");
    of("HTMLCanvasElement").toBlob = function (callback, ...options) {
      toBlob.call(this, (blob) => (done(), callback(blob)), ...options);
      const done = owe();
    };
  }

  const report = console.debug;
  globalThis.Worker &&= new Proxy(Worker, {
    construct(target, args, child) {
      const worker = Reflect.construct(target, args, child);
      report("jamel:worker");
      return worker;
    },
  });

  async function drain() {
    for (let round = 0; round < 200; round++) {
      const seen = posts;
      await jamel.hop();
      if (!owed.size && posts === seen) return;
      for (const debt of owed) await debt;
    }
  }

  // Closed shadow roots are opened, since a person can use what is in them.
  const shadows = new Set();
  if (of("Element")) {
    const { attachShadow } = Element.prototype;
    Element.prototype.attachShadow = function (options) {
      const root = attachShadow.call(this, { ...options, mode: "open" });
      shadows.add(new WeakRef(root));
      return root;
    };
  }

  function finishAnimations() {
    if (!globalThis.document) return false;
    let finished = false;
    const finish = (root) => {
      for (const animation of root.getAnimations()) {
        if (animation.playState !== "running" || !(animation.timeline instanceof DocumentTimeline)) continue;
        if (animation.playbackRate && animation.effect?.getComputedTiming().endTime < Infinity) {
          animation.finish();
          finished = true;
        } else animation.pause();
      }
    };
    finish(document);
    for (const shadow of shadows) shadow.deref() ? finish(shadow.deref()) : shadows.delete(shadow);
    return finished;
  }

  // Scroll, resize and transition events are delivered only when the browser really draws.
  const draw = () =>
    new RealPromise((resolve) => {
      const timeout = jamel.realTimeout(resolve, PATIENCE);
      jamel.realFrame(() => (jamel.clearRealTimeout(timeout), resolve()));
    });

  // Waits for what is owed, and says whether anything happened that may have more to follow.
  jamel.rest = async (draws, needsFrame) => {
    await drain();
    let restless = finishAnimations();
    const needed = restless || needsFrame();
    // What is under the pointer is judged at the start of a frame, by the layout as it then stands.
    if (needed) globalThis.document?.documentElement?.getBoundingClientRect();
    if (draws && needed) {
      await draw();
      await jamel.hop(); // intersections are reported in a task that the frame queues as it ends
      await drain();
      restless = finishAnimations();
    }
    restless ||= posts !== reported;
    reported = posts;
    return restless;
  };

  // Work that outlives a page would escape the clock and the meter.
  if (of("ServiceWorkerContainer")) of("ServiceWorkerContainer").register = () => new RealPromise(() => {});
  delete globalThis.SharedWorker;
})();
