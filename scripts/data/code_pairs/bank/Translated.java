import java.util.Scanner;

// Prints the repayment schedule of a loan, month by month.
public class Translated {
    static double monthlyPayment(double principal, double rate, int months) {
        double growth = 1.0;
        for (int m = 0; m < months; m++) {
            growth *= 1.0 + rate;
        }
        if (rate == 0.0) return principal / months;
        return principal * rate * growth / (growth - 1.0);
    }

    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        double balance = in.nextDouble(), yearly = in.nextDouble(), totalInterest = 0.0;
        int months = in.nextInt();
        double rate = yearly / 1200.0;
        double payment = monthlyPayment(balance, rate, months);
        for (int m = 1; m <= months; m++) {
            double interest = balance * rate;
            totalInterest += interest;
            balance = balance + interest - payment;
            if (balance < 0.005) balance = 0.0; // hide rounding dust
            System.out.printf("Month %d: interest %.2f, balance %.2f%n", m, interest, balance);
        }
        System.out.printf("Total interest: %.2f%n", totalInterest);
    }
}
