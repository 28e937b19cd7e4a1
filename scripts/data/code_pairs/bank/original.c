#include <stdio.h>

/* Prints the repayment schedule of a loan, month by month. */
double monthly_payment(double principal, double rate, int months) {
    double growth = 1.0;
    for (int m = 0; m < months; m++) {
        growth *= 1.0 + rate;
    }
    if (rate == 0.0) return principal / months;
    return principal * rate * growth / (growth - 1.0);
}

int main(void) {
    double balance, yearly, total_interest = 0.0;
    int months;
    scanf("%lf %lf %d", &balance, &yearly, &months);
    double rate = yearly / 1200.0;
    double payment = monthly_payment(balance, rate, months);
    for (int m = 1; m <= months; m++) {
        double interest = balance * rate;
        total_interest += interest;
        balance = balance + interest - payment;
        if (balance < 0.005) balance = 0.0; /* hide rounding dust */
        printf("Month %d: interest %.2f, balance %.2f\n", m, interest, balance);
    }
    printf("Total interest: %.2f\n", total_interest);
    return 0;
}
