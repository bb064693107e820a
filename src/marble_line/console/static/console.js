// Keeps the page up to date and sends its forms. The server makes all of the HTML.
const POLL = 400; // ms
const TIMEOUT_MS = 2000;

const byId = (id) => document.getElementById(id);
const pause = (ms) => new Promise((done) => setTimeout(done, ms));

async function ask(address, options = {}) {
  const headers = { "X-Marble-Line": "1", ...options.headers };
  const response = await fetch(new URL(address, location.origin), { ...options, headers }).catch(() => {
    throw new Error("No connection to the line's computer");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

let toastTimer;
function toast(text, kind = "") {
  const box = byId("toast");
  Object.assign(box, { textContent: text, className: kind, hidden: !text });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), kind === "bad" ? 10000 : 4000);
}

// Following the line

const shown = new WeakMap();
let pressed = null; // what is under a finger is not replaced, or the tap would be lost
addEventListener("pointerdown", (event) => (pressed = event.target.closest("button, a")));
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, () => setTimeout(() => (pressed = null), 100));
}

function fill(region, html) {
  if (!region || shown.get(region) === html || region.contains(pressed)) return;
  const slabs = () => [...region.querySelectorAll("[data-slab]")];
  const before = new Map(slabs().map((slab) => [slab.dataset.slab, getComputedStyle(slab).transform]));
  region.innerHTML = html;
  shown.set(region, html);
  for (const slab of slabs()) {
    const from = before.get(slab.dataset.slab) ?? `translateX(${-slab.getBBox().width}px)`;
    slab.animate({ transform: [from, slab.style.transform] }, 1.5 * POLL);
  }
}

function warn(text) {
  Object.assign(byId("lost"), { textContent: `${text}. What you see may be out of date.`, hidden: !text });
  document.body.classList.toggle("stale", Boolean(text));
}

async function follow() {
  for (;;) {
    try {
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const live = await (await ask(`/live?page=${document.body.dataset.page}`, { signal })).json();
      for (const [id, html] of Object.entries(live.regions)) fill(byId(id), html);
      warn(live.heard ? "" : "Nothing is heard from the conveyor");
    } catch (error) {
      warn(error.message);
    }
    await pause(POLL);
  }
}

async function load(region, address, options) {
  try {
    fill(region, await (await ask(address, options)).text());
  } catch (error) {
    const notice = Object.assign(document.createElement("p"), { className: "notice", textContent: error.message });
    fill(region, notice.outerHTML);
  }
}

async function keepLoaded(region) {
  do {
    await load(region, region.dataset.load);
    await pause(2 * POLL);
  } while ("repeat" in region.dataset);
}

// Forms with `data-post`

function confirmed(question) {
  const dialog = byId("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((done) => (dialog.onclose = () => done(dialog.returnValue === "yes")));
}

function bodies(form, button) {
  const fields = new FormData(form);
  const who = byId("who").value.replace(/\p{Cc}/gu, " "); // no name may get Stop refused
  const more = form.dataset.with ? [...new FormData(byId(form.dataset.with))] : [];
  const all = [...more, ...fields, [button?.name, button?.value], ["who", who]];
  const body = Object.fromEntries(all.filter(([name, value]) => name && value));
  for (const name of form.dataset.lists?.split(" ") ?? []) body[name] = fields.getAll(name);
  const each = form.dataset.each;
  return each ? fields.getAll(each).map((value) => ({ ...body, [each]: value })) : [body];
}

async function send(form, button) {
  if ("signed" in form.dataset && !byId("who").value.trim()) {
    byId("who").focus();
    throw new Error("Enter your name first: the record says who decided");
  }
  const requests = bodies(form, button);
  if (!requests.length) throw new Error("Tap some slabs first");
  const question = button?.dataset.confirm ?? form.dataset.confirm;
  if (question && !(await confirmed(question))) return (form.inert = false);
  const headers = { "Content-Type": "application/json" };
  let reply; // a sentence, or one with the page that comes next
  for (const body of requests) {
    const response = await ask(form.dataset.post, { method: "POST", headers, body: JSON.stringify(body) });
    reply = await response.json();
  }
  const { said, next } = reply.next ? reply : { said: reply, next: form.dataset.then };
  if (!next) return toast(said);
  sessionStorage.setItem("said", requests.length > 1 ? `${requests.length} slabs are on record` : said);
  location.assign(next);
}

addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.dataset.fills) event.preventDefault();
  if (!form.dataset.post) return;
  event.preventDefault();
  form.inert = "then" in form.dataset; // one decision a tap; Stop is never locked
  try {
    await send(form, event.submitter);
  } catch (error) {
    form.inert = false;
    toast(error.message, "bad");
  }
});

// The rest

function tickRun(box) {
  const boxes = [...box.form.querySelectorAll("[type=checkbox]")];
  const ticked = boxes.filter((each) => each.checked).map((each) => boxes.indexOf(each));
  if (box.checked && ticked.length === 2) boxes.slice(...ticked).forEach((each) => (each.checked = true));
}

addEventListener("change", ({ target }) => {
  if (target.id === "photo" && target.files.length) {
    fill(byId("matches"), '<p class="card quiet">Comparing…</p>');
    load(byId("matches"), `/match?in_stock=${byId("in-stock").value}`, { method: "POST", body: target.files[0] });
    target.value = "";
  } else if (target.form?.dataset.fills) {
    const region = byId(target.form.dataset.fills);
    const query = new URLSearchParams(target.value ? { [target.name]: target.value } : {});
    load(region, `${region.dataset.load}?${query}`);
  } else if (target.matches(".batch [type=checkbox]")) {
    tickRun(target);
  }
});

addEventListener("click", ({ target }) => target.matches("[data-print]") && print());

byId("who").value = localStorage.getItem("who") ?? "";
byId("who").addEventListener("input", ({ target }) => localStorage.setItem("who", target.value));
toast(sessionStorage.getItem("said"));
sessionStorage.removeItem("said");
document.querySelectorAll("[data-load]").forEach(keepLoaded);
follow();
