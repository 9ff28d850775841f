import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.util.ArrayList;
import java.util.List;

/** Conditions that are hard on a heap walk. Each keeps 50 `Kept` objects, and exits with 7. */
public class Rough {
    static class Kept {}

    static class Loader extends ClassLoader {
        /** Makes an instance of a new, empty class. */
        Object make(String name) throws Exception {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            DataOutputStream out = new DataOutputStream(bytes);
            out.writeInt(0xcafebabe);
            out.writeInt(50);
            out.writeShort(5);
            out.writeByte(1); out.writeUTF(name);
            out.writeByte(7); out.writeShort(1);
            out.writeByte(1); out.writeUTF("java/lang/Object");
            out.writeByte(7); out.writeShort(3);
            for (int value : new int[] {0x21, 2, 4, 0, 0, 0, 0}) out.writeShort(value);
            Class<?> type = defineClass(null, bytes.toByteArray(), 0, bytes.size());
            java.lang.reflect.Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return ((sun.misc.Unsafe) field.get(null)).allocateInstance(type);
        }
    }

    interface Work { void run() throws Exception; }

    static final List<Object> KEPT = new ArrayList<>();
    static volatile Object sink;
    static Object[] ballast;

    static void forever(Work work) {
        Thread thread = new Thread(() -> {
            try {
                while (true) work.run();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 50; i++) KEPT.add(new Kept());
        KEPT.add(new Loader().make("Odd\ud83d\ude00\0\ud800\n\"<script>"));
        Runtime runtime = Runtime.getRuntime();
        if (args[0].equals("churn")) {
            forever(() -> { System.gc(); Thread.sleep(5); });
            forever(() -> { sink = new Loader().make("Brief"); Thread.sleep(0, 1); });
            forever(() -> {
                Thread brief = new Thread(() -> sink = new byte[10_000]);
                brief.start();
                brief.join();
            });
        }
        System.out.println("ready");
        System.in.read();
        if (args[0].equals("full")) {
            // Loads what exit needs, while there is room.
            Class.forName("java.lang.Shutdown");
            for (int size = 1 << 16; size > 0; size /= 4) {
                try {
                    while (true) {
                        Object[] more = new Object[size];
                        more[0] = ballast;
                        ballast = more;
                    }
                } catch (OutOfMemoryError full) {
                    // Smaller pieces may still fit.
                }
            }
        }
        runtime.halt(7);
    }
}
