// Makes elements. Text from a report reaches the page only as text nodes, through el.

function visible(text) {
  return text.replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return character < '\x80' ? '\\x' + hex.padStart(2, '0') : '\\u' + hex.padStart(4, '0');
  });
}

// el('p.quiet', 'text', node, [more]) leaves out the children that are falsy.
function el(name, ...children) {
  const [tag, ...classes] = name.split('.');
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child) node.append(typeof child === 'string' ? visible(child) : child);
  }
  return node;
}

function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

const badge = (verdict) => el(`span.badge.v-${verdict}`, verdict);
const sign = (verdict) => set(el(`span.sign.v-${verdict}`), {role: 'img', 'aria-label': verdict});
const count = (n, noun) => `${n} ${noun}${n === 1 ? '' : 's'}`;
const worst = (results) => ['fail', 'error', 'known', 'pass'].find((v) => results.some((r) => r.verdict === v)) ?? 'skip';

function copyButton(label, getText) {
  const button = el('button', label);
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(getText());
      button.textContent = 'Copied';
    } catch {
      button.textContent = 'Copying is blocked here';
    }
    setTimeout(() => (button.textContent = label), 2000);
  };
  return button;
}

const command = (text) => el('div.command', el('pre', text), copyButton('Copy', () => visible(text)));

function webLink(url) {
  return /^https?:\/\//.test(url) ? set(el('a', url), {href: url, rel: 'noreferrer'}) : url;
}

// grouped returns lists of the items that share a key, in the order of first appearance.
function grouped(items, key) {
  const groups = new Map();
  items.forEach((item, index) => {
    const name = JSON.stringify(key(item, index));
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(item);
  });
  return [...groups.values()];
}

// drawnText returns the text that a reader finds in a node. It leaves out buttons and
// whatever is the same for every case, and keeps the words of separate elements apart.
function drawnText(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.localName === 'button' || node.classList.contains('boilerplate')) return '';
  let text = '';
  for (let child = node.firstChild; child; child = child.nextSibling) text += drawnText(child);
  return node.localName === 'wbr' || node.localName === 'b' ? text : ` ${text} `;
}

