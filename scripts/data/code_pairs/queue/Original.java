public class Original {
    static class Patient {
        int ticket;
        int urgency;
        Patient behind;
    }

    static Patient front = null;

    // Equal urgency keeps the order of arrival.
    static void admit(int ticket, int urgency) {
        Patient fresh = new Patient();
        fresh.ticket = ticket;
        fresh.urgency = urgency;
        if (front == null || front.urgency < urgency) {
            fresh.behind = front;
            front = fresh;
            return;
        }
        Patient walker = front;
        while (walker.behind != null && walker.behind.urgency >= urgency) walker = walker.behind;
        fresh.behind = walker.behind;
        walker.behind = fresh;
    }

    public static void main(String[] args) {
        for (int i = 0; i < args.length; i++) admit(i + 1, Integer.parseInt(args[i]));
        for (; front != null; front = front.behind) System.out.println("Now seeing ticket " + front.ticket);
    }
}
