// Sphinx's own weights for the site's search, with the reference ahead of the pages that use it.
var Scorer = {
  score: ([page, , , , score]) => score + (page.startsWith("reference/") ? 20 : 0),
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
};
