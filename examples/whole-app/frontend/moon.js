/** The lit part is bounded by half of the rim and half of an ellipse. */
export function drawMoon({ age, lit, phase }) {
  const rim = age < 0.5 ? 1 : 0;
  const bulge = lit > 0.5 ? rim : 1 - rim;
  const svg = document.createElementNS('http://www.w3.org/2000/svg', 'svg');
  svg.setAttribute('viewBox', '-1 -1 2 2');
  svg.setAttribute('role', 'img');
  svg.setAttribute('aria-label', phase);
  svg.innerHTML = `<circle r="1"/><path d="M0-1A1 1 0 0 ${rim} 0 1A${Math.abs(2 * lit - 1)} 1 0 0 ${bulge} 0-1"/>`;
  return svg;
}
