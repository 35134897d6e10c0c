// Keeps the visitor's work in their own browser: records in IndexedDB, and this tab's place in sessionStorage.
// `data` is either {ask}, a request for all that is kept, or {records, discarded, launch}, the open record first.

const SAVED_RECORDS_KEPT = 10;

// `seen` is each record as this tab last read or wrote it. `forks` redirects an id that another tab has changed since.
const tab = (window.voiKeeper ??= { seen: new Map(), forks: new Map(), queue: Promise.resolve() });

const done = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

async function transact(work) {
  if (!tab.database) {
    const opening = indexedDB.open("voi-studio", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("work", { keyPath: "id" });
    tab.database = await done(opening);
  }
  const transaction = tab.database.transaction("work", "readwrite");
  const [result] = await Promise.all([work(transaction.objectStore("work")), done(transaction)]);
  return result;
}

async function read(store) {
  const all = (await done(store.getAll())).sort((a, b) => b.time - a.time);
  const open = all.find(({ id }) => id === sessionStorage.getItem("voi-open")) ?? all[0];
  const others = all.filter((entry) => entry !== open);
  for (const { id } of others.filter(({ unsaved }) => !unsaved).slice(SAVED_RECORDS_KEPT)) store.delete(id);
  tab.seen = new Map(all.map(({ id, text }) => [id, text]));
  tab.forks.clear();
  const records = (open ? [open, ...others.filter(({ unsaved }) => unsaved)] : []).map(({ text }) => JSON.parse(text));
  return { records, launch: sessionStorage.getItem("voi-launch") };
}

async function write(store, { records, discarded, launch }) {
  const place = (id) => tab.forks.get(id) ?? id;
  for (const record of records.toReversed()) {
    const text = () => JSON.stringify({ ...record, id: place(record.id) });
    const kept = await done(store.get(place(record.id)));
    if (kept && kept.text !== tab.seen.get(kept.id)) {
      if (text() === tab.seen.get(kept.id)) continue;
      tab.forks.set(record.id, crypto.getRandomValues(new BigUint64Array(1))[0].toString(16));
    }
    store.put({ id: place(record.id), text: text(), unsaved: record.unsaved, time: performance.timeOrigin + performance.now() + (record === records[0]) });
    tab.seen.set(place(record.id), text());
  }
  for (const id of discarded.map(place)) {
    if ((await done(store.get(id)))?.text === tab.seen.get(id)) store.delete(id);
  }
  if (records.length) sessionStorage.setItem("voi-open", place(records[0].id));
  sessionStorage.setItem("voi-launch", launch);
}

export default function ({ data, setTriggerValue }) {
  const mark = (status) => (document.body.dataset.voiKeeper = status);
  mark("busy");
  const step = (tab.queue = tab.queue.then(async () => {
    try {
      if (data.ask) setTriggerValue("answer", await transact(read));
      else await transact((store) => write(store, data));
    } catch (error) {
      if (data.ask || !data.failed) setTriggerValue("answer", { failure: String(error?.name ?? error) });
    }
    if (!data.ask && step === tab.queue) mark("idle");
  }));

  // A restarted server knows nothing of this tab until it is spoken to, so speak as soon as the connection is back.
  const app = document.querySelector("[data-test-connection-state]");
  tab.watcher?.disconnect();
  tab.watcher = new MutationObserver(() => {
    if (app.dataset.testConnectionState === "CONNECTED") setTriggerValue("answer", {});
  });
  if (app) tab.watcher.observe(app, { attributeFilter: ["data-test-connection-state"] });
}
