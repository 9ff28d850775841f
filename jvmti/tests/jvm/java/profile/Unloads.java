import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Defines, runs and drops args[0] classes, each with a name of its own. */
public class Unloads {
    public static class C0000000 implements Runnable {
        public void run() { Order.give("record"); }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static WeakReference<Class<?>> run(String template, int number) throws Exception {
        String name = Integer.toString(10_000_000 + number).substring(1);
        Class<?> type = new Loader().define(template.replace("C0000000", "C" + name).getBytes("ISO-8859-1"));
        ((Runnable) type.getConstructor().newInstance()).run();
        return new WeakReference<>(type);
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(Unloads.class.getResource("Unloads$C0000000.class").toURI()));
        String template = new String(bytes, "ISO-8859-1");
        WeakReference<?>[] classes = new WeakReference<?>[Integer.parseInt(args[0])];
        for (int i = 0; i < classes.length; i++) classes[i] = run(template, i + 1);
        System.gc();
        int loaded = 0;
        for (WeakReference<?> type : classes) if (type.get() != null) loaded++;
        System.out.println("loaded " + loaded);
        Order.give("report");
    }
}
