/** Instances for `track` to count. */
public class Track {
    interface Shape {}
    static class Circle implements Shape {}
    static class Square implements Shape {}
    static class Item { byte[] bytes = new byte[200]; }

    static Object kept, dropped;

    /** Allocates 400 MB, and keeps about 5 MB alive. */
    static void ring() throws Exception {
        Item[] ring = new Item[20_000];
        for (int i = 0; i < 1_700_000; i++) {
            ring[i % ring.length] = new Item();
            if (i % 10_000 == 0) Thread.sleep(10);
        }
    }

    static void create() {
        kept = new Object[] {new Circle(), new Square(), new Square[0][]};
        dropped = new Object[] {new Circle(), new Circle(), new Square(), new Square[1][]};
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("ring")) {
            ring();
            return;
        }
        create();
        System.gc();
        System.in.read();
        if (args[0].equals("late")) {
            dropAfterLastHook();
        } else {
            drop();
        }
    }

    static void drop() {
        dropped = null;
        System.gc();
    }

    /** On JDK 21 the last of the JDK's own hooks is the agent's, and ends the reports of frees. */
    static void dropAfterLastHook() throws Exception {
        java.lang.reflect.Field field = Class.forName("java.lang.Shutdown").getDeclaredField("hooks");
        field.setAccessible(true);
        Runnable[] hooks = (Runnable[]) field.get(null);
        Runnable last = hooks[hooks.length - 1];
        hooks[hooks.length - 1] = () -> {
            last.run();
            drop();
        };
    }
}
