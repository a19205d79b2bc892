// The two moments at which the meter needs a page to stand still. It knows them by these functions' names.
addEventListener("beforeunload", function jamelLeaving() {
  debugger;
});
if (self === top) {
  new MutationObserver(function jamelArriving(_, observer) {
    observer.disconnect();
    debugger;
  }).observe(document, { childList: true });
}
