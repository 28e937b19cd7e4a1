#include <stdio.h>

int is_leap(int year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

/* Days since the start of year one. */
long day_number(int year, int month, int day) {
    int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    long count = day;
    for (int y = 1; y < year; y++) count += is_leap(y) ? 366 : 365;
    for (int m = 1; m < month; m++) count += lengths[m - 1];
    if (month > 2 && is_leap(year)) count++;
    return count;
}

int main(void) {
    int y1, m1, d1, y2, m2, d2;
    scanf("%d %d %d %d %d %d", &y1, &m1, &d1, &y2, &m2, &d2);
    long gap = day_number(y2, m2, d2) - day_number(y1, m1, d1);
    if (gap < 0) gap = -gap;
    printf("Days between the dates: %ld (%ld weeks)\n", gap, gap / 7);
    return 0;
}
