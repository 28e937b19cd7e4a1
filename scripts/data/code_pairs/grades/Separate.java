import java.util.*;

public class Separate {
    static char letter(int mark) {
        if (mark >= 90) return 'A';
        if (mark >= 80) return 'B';
        if (mark >= 70) return 'C';
        return mark >= 60 ? 'D' : 'F';
    }

    public static void main(String[] args) {
        List<Integer> marks = new ArrayList<>();
        Scanner reader = new Scanner(System.in);
        while (reader.hasNextInt()) marks.add(reader.nextInt());
        double sum = 0;
        for (int mark : marks) sum += mark;
        System.out.printf("Average %.1f, highest %d, lowest %d%n",
                sum / marks.size(), Collections.max(marks), Collections.min(marks));
        for (char grade : "ABCDF".toCharArray()) {
            long count = marks.stream().filter(mark -> letter(mark) == grade).count();
            System.out.println(grade + " " + "*".repeat((int) count));
        }
    }
}
