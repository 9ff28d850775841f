// Replaces the part of inferno's search that reads the text and the names.
const searchFor = search;
g_to_func = group => g_to_text(group).replace(/ \([^(]*\)$/, "");
search = text => {
  const { pattern, remark } = readSearch(text, Array.from(frames.children, g_to_func));
  matchedtxt.firstChild.nodeValue = pattern ? "Matched: nothing" : "";
  // The address keeps the search as it was typed.
  if (pattern) searchFor(Object.assign(pattern, { toString: () => text }));
  matchedtxt.firstChild.nodeValue += remark;
  matchedtxt.classList.remove("hide");
};
