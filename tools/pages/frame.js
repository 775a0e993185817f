// In a frame, such as a notebook's, the page tells the one around it how tall it is.
if (parent !== window) {
  const root = document.documentElement;
  // Otherwise a scroll bar that comes and goes would change the width, and with it the height again.
  root.style.scrollbarGutter = "stable";
  let reported = 0;
  const reportHeight = () => {
    // Unlike scrollHeight, this does not depend on the frame's own height. It is 0 while the frame is hidden.
    const height = Math.ceil(root.getBoundingClientRect().height);
    if (height === 0 || height === reported) return;
    reported = height;
    parent.postMessage({flagHeight: height}, "*");
  };
  new ResizeObserver(reportHeight).observe(root);
  // A browser may hold the observer back until the frame is scrolled into view.
  addEventListener("load", reportHeight);
}
