// gremlins.js with its own species, mix and pace, and without what would end or slow it: the limit of 1,000 events,
// the stop after ten errors, the markers that it draws, and its death at each navigation.
function unleashGremlins(gremlins) {
  if (window !== top) return;
  // Only this tab is measured, so links open in it.
  addEventListener("click", (event) => event.target.closest?.("a[target=_blank]")?.removeAttribute("target"), true);
  const horde = gremlins.createHorde({
    species: Object.values(gremlins.species).map((species) => species({ showAction() {} })),
    mogwais: [],
    strategies: [gremlins.strategies.distribution({ nb: Infinity })],
  });
  const unleash = () => horde.unleash().catch(unleash);
  if (document.readyState === "loading") addEventListener("DOMContentLoaded", unleash);
  else unleash();
}
