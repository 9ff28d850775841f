// Names are full of brackets and dollars, so a text that is part of a name stands for itself. Any other
// is a regular expression. Gives the pattern and a remark on it, or only the remark if it is malformed.
function readSearch(text, names) {
  const plain = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  if (plain.source === text || names.some(name => plain.test(name))) return { pattern: plain, remark: "" };
  try {
    return { pattern: new RegExp(text, "i"), remark: ", as a regular expression" };
  } catch (error) {
    return { remark: `No such text, and a bad regular expression: ${error.message.split(": ").at(-1)}` };
  }
}
