// Sphinx's own weights for the site's search, with the reference ahead on a tie.
// The arguments of components are looked up most, so their page goes ahead of a heading elsewhere.
var Scorer = {
  score: ([page, , , , score]) =>
    score + (page === "reference/components" ? 11 : page.startsWith("reference/") ? 2 : 0),
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
};
