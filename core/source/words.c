/* A table from words of source to what they mean. */
#include "source/words.h"
#include "support/hash.h"
#include <string.h>

static struct ucl_word *place_of(const struct ucl_words *words, const char *at, size_t size) {
    for (uint64_t hash = ucl_hash(at, size);; hash++) {
        struct ucl_word *place = &words->places[hash & (words->capacity - 1)];
        if (!place->at || (place->size == size && !memcmp(place->at, at, size)))
            return place;
    }
}

void *ucl_words_get(const struct ucl_words *words, const struct ucl_token *word) {
    return words->count ? place_of(words, word->at, word->size)->meaning : NULL;
}

void ucl_words_set(struct ucl_scratch *scratch, struct ucl_words *words, const struct ucl_token *word,
                   void *meaning) {
    if (2 * words->count >= words->capacity) {
        struct ucl_words larger = {NULL, words->count, words->capacity ? 4 * words->capacity : 64};
        larger.places = ucl_scratch_take(scratch, larger.capacity * sizeof *larger.places);
        for (size_t i = 0; i < words->capacity; i++)
            if (words->places[i].at)
                *place_of(&larger, words->places[i].at, words->places[i].size) = words->places[i];
        *words = larger;
    }
    struct ucl_word *place = place_of(words, word->at, word->size);
    words->count += !place->at;
    *place = (struct ucl_word){word->at, word->size, meaning};
}
