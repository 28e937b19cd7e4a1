#include <stdio.h>
#include <stdlib.h>

typedef struct { int ticket, urgency; } Patient;

static int by_urgency(const void *left, const void *right) {
    const Patient *a = left, *b = right;
    if (a->urgency != b->urgency) return b->urgency - a->urgency;
    return a->ticket - b->ticket;
}

int main(int argc, char **argv) {
    int waiting = argc - 1;
    Patient *room = malloc(waiting * sizeof(Patient));
    for (int i = 0; i < waiting; i++) {
        room[i] = (Patient){i + 1, atoi(argv[i + 1])};
    }
    qsort(room, waiting, sizeof(Patient), by_urgency);
    for (int i = 0; i < waiting; i++) {
        printf("Now seeing ticket %d\n", room[i].ticket);
    }
    free(room);
    return 0;
}
