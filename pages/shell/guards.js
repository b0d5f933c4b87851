// What Streamlit leaves to the browser: repeated clicks, and a sign-in that has ended.
if (!window.throughlineGuards) {
  window.throughlineGuards = true;
  const state = (name) => document.querySelector("[data-testid=stApp]")?.getAttribute(name);

  // A second click would repeat the action, interrupt it, or hit the button that took its place.
  let last = {};
  const once = (event) => {
    const button = event.target.closest?.("[data-testid^=stBaseButton], [data-testid=stPopoverButton]");
    if (!button) return;
    const isSame = button === last.button && button.textContent === last.label;
    const patience = state("data-test-script-state") === "notRunning" ? 500 : 3000;
    if (event.detail > 1 || (isSame && patience > event.timeStamp - last.time)) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else {
      last = { button, label: button.textContent, time: event.timeStamp };
    }
  };
  window.addEventListener("click", once, true);

  setInterval(async () => {
    if (state("data-test-connection-state") === "CONNECTED") return;
    const reply = await fetch(location.href, { method: "HEAD" }).catch(() => null);
    if (reply?.status === 401) location.reload();
  }, 1000);
}
