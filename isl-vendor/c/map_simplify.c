// isl's isl_map_simplify.c, with one fault fixed.
//
// A tableau stops taking constraints once it is empty, but `gist` indexes it as if it held all of
// the context's, and so writes past its end. Here an empty tableau is padded to that length.
#include "isl_map_private.h"
#include "isl_tab.h"

static struct isl_tab *padded_tab_from_basic_set(isl_basic_set *set, int track) {
  struct isl_tab *tab = isl_tab_from_basic_set(set, track);
  while (tab && tab->empty && tab->n_con < set->n_eq + set->n_ineq)
    if (isl_tab_extend_cons(tab, 1) < 0 || isl_tab_allocate_con(tab) < 0) {
      isl_tab_free(tab);
      return NULL;
    }
  return tab;
}

#define isl_tab_from_basic_set padded_tab_from_basic_set
#include "isl_map_simplify.c"
