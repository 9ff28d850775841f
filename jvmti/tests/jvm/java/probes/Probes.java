import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;

/** Runs the static method that its argument names, as in Calls.values. The agent binds the natives. */
public class Probes {
    static native int install(String patterns, String wishes);
    static native void remove(int probe);
    static native void removeElsewhere(int probe);
    static native void pause(int probe, boolean isPaused);
    static native String ask(int probe, String what);
    static native String heard();
    static native long[] tally();
    static native byte[] bytecode(Class<?> owner, String method);
    static native void retransform(Class<?> subject);
    static native void attachThreads(int count);
    static native Class<?> bridge();
    static native int alive();
    static native void redefine(Class<?> subject, byte[] bytes);
    static native void setBreakpoint(Class<?> owner, int line);

    interface Work { void run() throws Exception; }

    /** Says how the agent's error begins, if there is one. */
    static void attempt(Work work) throws Exception {
        try { work.run(); } catch (RuntimeException e) { say(e.getMessage().split("[:;,]")[0]); }
    }

    /** A class file with one text in place of another that is as long. */
    static byte[] edit(byte[] bytes, String old, String text) throws Exception {
        return new String(bytes, "ISO-8859-1").replace(old, text).getBytes("ISO-8859-1");
    }

    static void say(Object line) {
        if (!"".equals(line)) System.out.println(line);
    }

    static void sayHeard() {
        say(heard());
    }

    static byte[] read(String name) throws Exception {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            for (int next; (next = in.read()) >= 0; ) out.write(next);
            return out.toByteArray();
        }
    }

    /** Finds only the JDK's classes that begin with one of these texts. */
    static class Loader extends ClassLoader {
        final String[] allowed;

        Loader(String... allowed) {
            super(null);
            this.allowed = allowed;
        }

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            for (String start : allowed) if (name.startsWith(start)) return super.loadClass(name, resolve);
            throw new ClassNotFoundException("not allowed");
        }
    }

    public static void main(String[] args) throws Throwable {
        String[] names = args[0].split("\\.");
        try {
            Class.forName(names[0]).getDeclaredMethod(names[1]).invoke(null);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }
}
