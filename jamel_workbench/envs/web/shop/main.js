// Shows the page that the address names. All state is in memory, so a reload starts afresh.
import { showCatalog } from "./catalog.js";
import { showCheckout } from "./checkout.js";
import { showFinder } from "./finder.js";
import { showOrders } from "./orders.js";
import "./product.js";

const pages = { "#/checkout": showCheckout, "#/finder": showFinder, "#/orders": showOrders };
const route = () => (pages[location.hash] ?? showCatalog)();

addEventListener("hashchange", route);
addEventListener("cartchange", () => location.hash === "#/checkout" && showCheckout());
route();
