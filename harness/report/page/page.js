// Filters, search, keys and links.

const dialog = document.getElementById('timeline');
const search = document.getElementById('search');
const filters = [...document.querySelectorAll('.filters button')];
const index = document.querySelectorAll('nav li');

// Each cell of each matrix, by its anchor.
const cells = new Map();
const sections = [...document.querySelectorAll('.scenario')].map((node, i) => {
  const section = {node, entry: index[i], text: node.querySelector('header').textContent.toLowerCase(), cells: []};
  for (const link of node.querySelectorAll('.cell')) {
    const cell = {link, section, verdict: link.textContent};
    cells.set(link.getAttribute('href').slice(1), cell);
    section.cells.push(cell);
  }
  return section;
});

async function loadTimelines() {
  const binary = atob(document.getElementById('timelines').textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const text = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream('gzip'))).text();
  for (const line of text.split('\n').filter(Boolean)) {
    const timeline = JSON.parse(line);
    cells.get(timeline.anchor).timeline = timeline;
  }
}

// words returns the text of a case without its verdicts, which the filters are for.
function words(value) {
  if (typeof value !== 'object') return typeof value === 'string' ? value : '';
  return Object.entries(value ?? {}).map(([key, inner]) => (key === 'verdict' ? '' : words(inner))).join('\n');
}

function filter() {
  const verdicts = filters.filter((button) => button.ariaPressed === 'true').map((button) => button.dataset.verdict);
  const terms = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  let total = 0;
  for (const section of sections) {
    const rest = terms.filter((term) => !section.text.includes(term));
    let matches = 0;
    for (const cell of section.cells) {
      const match = (!verdicts.length || verdicts.includes(cell.verdict)) &&
        rest.every((term) => (cell.text ??= words(cell.timeline).toLowerCase()).includes(term));
      cell.link.classList.toggle('dimmed', !match);
      cell.link.tabIndex = match ? 0 : -1;
      if (match) matches++;
    }
    const wholeSkip = !section.cells.length && !rest.length && (!verdicts.length || verdicts.includes('skip'));
    section.node.hidden = !matches && !wholeSkip;
    if (section.entry) section.entry.hidden = section.node.hidden;
    total += matches;
  }
  const filtering = verdicts.length || terms.length;
  document.getElementById('matches').textContent = filtering ? `Showing ${total} of ${count(cells.size, 'case')}` : '';
}

// The address says which case is open, so that it can be sent, and Back closes it.
let opened;
function follow() {
  const cell = cells.get(location.hash.slice(1));
  opened = cell;
  if (!cell) return dialog.close();
  dialog.replaceChildren(...drawTimeline(cell.timeline, cell.section.node.dataset, close));
  if (!dialog.open) {
    // Closing returns the focus to where it was, which after a link from outside is nowhere.
    if (document.activeElement === document.body) cell.link.focus();
    dialog.showModal();
  }
  dialog.scrollTop = 0;
  dialog.focus();
  const broken = dialog.querySelector('.phase:has(> .v-fail, > .v-error)') ?? dialog.querySelector('.phase:has(> .v-known)');
  if (broken && broken.offsetTop > dialog.clientHeight / 2) dialog.scrollTop = broken.offsetTop - 110;
}

function close() {
  if (opened) history.pushState(null, '', '#' + opened.section.node.id);
  opened = undefined;
  dialog.close();
}

function move(event) {
  const step = {ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0]}[event.key];
  const from = event.target.closest('.matrix td');
  if (!step || !from) return;
  event.preventDefault();
  const rows = from.closest('tbody').rows;
  let [y, x] = [from.parentNode.sectionRowIndex, from.cellIndex];
  for (let to; (to = rows[(y += step[0])]?.cells[(x += step[1])]);) {
    const link = to.querySelector('.cell:not(.dimmed)');
    if (link) return link.focus();
  }
}

const loaded = loadTimelines().catch((error) => {
  document.querySelector('.top').append(el('p.caveat', `The timelines could not be read (${error.message}). Make this page again from report.json.`));
  throw error;
});

addEventListener('hashchange', () => loaded.then(follow));
search.addEventListener('input', () => loaded.then(filter));
for (const button of filters) {
  button.addEventListener('click', () => {
    button.ariaPressed = String(button.ariaPressed !== 'true');
    loaded.then(filter);
  });
}
dialog.tabIndex = -1;
dialog.addEventListener('cancel', close);
dialog.addEventListener('click', (event) => event.target === dialog && event.offsetX < 0 && close());
document.getElementById('theme').addEventListener('click', () => {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = dark ? 'light' : 'dark';
});
document.addEventListener('keydown', (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || dialog.open) return;
  if (event.key === '/' && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
  move(event);
});
loaded.then(() => {
  follow();
  document.body.dataset.ready = 'true';
});
