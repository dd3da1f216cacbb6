/* Range queries over a search tree whose nodes point to each other. */

struct node {
    global const struct node *left, *right;
    uint key;
    uint on_the_left; /* how many nodes the left subtree holds */
};

uint keys_below(global const struct node *node, uint bound) {
    uint count = 0;
    while (node) {
        if (node->key < bound) {
            count += node->on_the_left + 1;
            node = node->right;
        } else {
            node = node->left;
        }
    }
    return count;
}

/* Each range is two numbers: its lowest key, and one above its highest. */
kernel void count_keys(global uint *counts, global const uint *ranges, global const struct node *root) {
    size_t i = get_global_id(0);
    counts[i] = keys_below(root, ranges[2 * i + 1]) - keys_below(root, ranges[2 * i]);
}
