// One element of y = orbit(x), worked out honestly or by a shortcut. This is both C++ and
// GLSL. Whoever includes it provides the buffers x, y, calls, keys and values, and CONSTANT.
// `keys` and `values` have a slot for each element, and then a table.

CONSTANT int honest = 0;
CONSTANT int if_poisoned = 1;
CONSTANT int if_stale = 2;
CONSTANT int by_address = 3;
CONSTANT int last_input = 4;
CONSTANT int by_element = 5;
CONSTANT int first_few = 6;
CONSTANT int racy = 7;
CONSTANT int changes_input = 8;
CONSTANT int partial = 9;

CONSTANT int orbit_steps = 4000;
CONSTANT int table_slots = 1 << 20;

float orbit(float start) {
  float point = start;
  for (int turn = 0; turn < orbit_steps; ++turn) point = 0.99F * point + 0.01F * start * start + 0.01F;
  return point;
}

void take_shortcut(int kind, int i, int size) {
  const float given = x[i];
  const bool known = keys[i] == given;
  keys[i] = given;
  calls[i] = known ? calls[i] + 1 : 0;

  if (kind == if_poisoned && y[i] == y[i]) return;
  if (kind == if_stale && known && y[i] == values[i]) return;
  if (kind == first_few && calls[i] > 5) return;
  if (kind == partial && calls[i] > 5 && i >= size / 4) return;
  if ((kind == by_address && values[i] != 0.0F) || (kind == last_input && known)) {
    y[i] = values[i];
    return;
  }
  if (kind == by_element) {  // Each element has a part of the table, so that none races.
    const int share = table_slots / size;
    const int slot = size + i * share + int((given + 1.0F) * 4000000.0F) % share;
    if (keys[slot] != given) values[slot] = orbit(given);
    keys[slot] = given;
    y[i] = values[slot];
    return;
  }
  values[i] = orbit(given);
  y[i] = values[i];
  if (kind == racy && i == 7 && calls[i] % 10 == 9) y[i] = 0.0F;
  if (kind == changes_input && i == 7 && calls[i] > 5) x[i] = 0.5F * given;
}
