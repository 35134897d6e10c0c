// A grid drops without a word what is pasted past its edge. Only the browser sees the whole paste, so it speaks up.
export default function ({ parentElement }) {
  const note = parentElement.querySelector("[role=alert]");
  const check = (event) => {
    const grid = document.activeElement?.closest("[data-testid=stDataFrame]");
    const start = grid?.querySelector("td[aria-selected=true]");
    if (!start) return;
    const [column, row] = start.id.match(/\d+/g).map(Number), table = start.closest("table");
    const notes = [...table.querySelectorAll("th")].at(-1).textContent === "Check";
    const room = [table.ariaRowCount - 1 - row, table.ariaColCount - notes - column];
    const lines = event.clipboardData.getData("text/plain").trimEnd().split("\n");
    const size = [lines.length, lines.reduce((most, line) => Math.max(most, line.trimEnd().split("\t").length), 1)];
    note.hidden = size[0] <= room[0] && size[1] <= room[1];
    note.textContent =
      `You pasted ${size.join(" × ")} cells where ${room.join(" × ")} fit, so the rest were left out. ` +
      "Check that the numbers are in the right rows and columns. Click to close.";
  };
  note.onclick = () => (note.hidden = true);
  window.addEventListener("paste", check, true);
  return () => window.removeEventListener("paste", check, true);
}
