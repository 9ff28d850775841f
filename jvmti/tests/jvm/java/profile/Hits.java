public class Hits {
    static void hot() {}

    static void descend(int depth) {
        if (depth > 1) descend(depth - 1);
        else Order.give("depths");
    }

    public static void main(String[] args) {
        descend(3);
        descend(510);
        descend(511);
        descend(2500);
        Order.give("trace");
        for (int i = 0; i < 1000; i++) hot();
        Order.give("report");
    }
}
