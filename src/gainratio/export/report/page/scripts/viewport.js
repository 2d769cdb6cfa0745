// A window on a large canvas. It pans by the browser's own scrolling, so touch and wheels just work.
"use strict";

const LEAST_ZOOM = 0.25, MOST_ZOOM = 2, DRAG_SLACK = 4;

class Viewport {
  zoom = 1;

  constructor(frame, extent, canvas, onMove) {
    Object.assign(this, { frame, extent, canvas, onMove });
    frame.addEventListener("scroll", onMove);
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    frame.addEventListener("pointerdown", (event) => this.#drag(event));
    new ResizeObserver(onMove).observe(frame);
  }

  resize(width = this.width, height = this.height) {
    Object.assign(this, { width, height });
    this.extent.style.width = `${Math.floor(width * this.zoom)}px`;
    this.extent.style.height = `${Math.floor(height * this.zoom)}px`;
    this.canvas.style.setProperty("--zoom", this.zoom);
  }

  /** The part of the canvas that is in sight. */
  get sight() {
    const frame = this.frame.getBoundingClientRect(), extent = this.extent.getBoundingClientRect();
    const left = (frame.left - extent.left) / this.zoom, top = (frame.top - extent.top) / this.zoom;
    const width = this.frame.clientWidth / this.zoom, height = this.frame.clientHeight / this.zoom;
    return { left, top, width, height, right: left + width, bottom: top + height };
  }

  /** Scrolls until this point of the canvas is at the top left, as far as the canvas allows. */
  moveTo(left, top) {
    this.frame.scrollTo(left * this.zoom, top * this.zoom);
    this.onMove();
  }

  /** Scrolls no further than it takes to see a box, or its top left if it is too large. */
  show({ left, top, right, bottom }) {
    const sight = this.sight;
    this.moveTo(
      Math.min(left, Math.max(sight.left, right - sight.width)),
      Math.min(top, Math.max(sight.top, bottom - sight.height)),
    );
  }

  /** The point at these fractions of the window stays where it is. */
  zoomTo(zoom, across = 0.5, down = 0.5) {
    const before = this.sight;
    this.zoom = Math.min(MOST_ZOOM, Math.max(Math.min(LEAST_ZOOM, this.fittingZoom), zoom));
    this.resize();
    const after = this.sight;
    this.moveTo(before.left + across * (before.width - after.width), before.top + down * (before.height - after.height));
  }

  get fittingZoom() {
    return Math.min(1, (this.frame.offsetWidth - 2) / this.width, (this.frame.offsetHeight - 2) / this.height);
  }

  /** A pinch on a trackpad arrives as a wheel with Ctrl. */
  #wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    const step = Math.max(-20, Math.min(20, event.deltaY));
    this.zoomTo(this.zoom * Math.exp(-step / 100), (event.clientX - left) / width, (event.clientY - top) / height);
  }

  #drag(start) {
    const { frame } = this;
    const onScrollbar = start.target === frame && (start.offsetX >= frame.clientWidth || start.offsetY >= frame.clientHeight);
    if (start.pointerType !== "mouse" || start.button !== 0 || onScrollbar) return;
    const left = frame.scrollLeft + start.clientX, top = frame.scrollTop + start.clientY;
    const released = new AbortController();
    const follow = (event) => {
      if (Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > DRAG_SLACK) {
        frame.setPointerCapture(event.pointerId); // so that letting go is no click on a card
        frame.classList.add("dragging");
      }
      if (frame.classList.contains("dragging")) frame.scrollTo(left - event.clientX, top - event.clientY);
    };
    const release = () => {
      released.abort();
      frame.classList.remove("dragging");
    };
    window.addEventListener("pointermove", follow, { signal: released.signal });
    for (const end of ["pointerup", "pointercancel"]) window.addEventListener(end, release, { signal: released.signal });
  }
}
