#include <stdio.h>
#include <stdlib.h>

struct node {
    int ticket;
    int urgency;
    struct node *next;
};

struct node *head = NULL;

void admit(int ticket, int urgency) {
    struct node *p = malloc(sizeof *p);
    p->ticket = ticket;
    p->urgency = urgency;
    if (head == NULL || head->urgency < urgency) {
        p->next = head;
        head = p;
        return;
    }
    struct node *cur = head;
    while (cur->next != NULL && cur->next->urgency >= urgency) cur = cur->next;
    p->next = cur->next;
    cur->next = p;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) admit(i, atoi(argv[i]));
    for (; head != NULL; head = head->next) printf("Now seeing ticket %d\n", head->ticket);
    return 0;
}
