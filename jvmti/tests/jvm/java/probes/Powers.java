import java.io.*;
import java.lang.reflect.InvocationTargetException;
import java.util.concurrent.Callable;

/** Runs the static methods that its arguments name, as in Acts.values. The agent binds the natives. */
public class Powers {
    static native int act(String methods, String wishes, Object... changes);
    static native int hold(String methods, String wishes);
    static native int watch(String lines, int perSecond);
    static native void remove(int probe);
    static native String ask(int probe, String what);
    static native String heard();
    static native int states();
    static native Class<?> bridge();

    static void say(Object line) {
        if (!"".equals(line)) System.out.println(line);
    }

    /** Says what the agent noted, and then the result or the exception. */
    static void call(Callable<?> work) {
        Object outcome;
        try { outcome = work.call(); } catch (Throwable e) { outcome = e; }
        say(heard());
        say(outcome);
    }

    static Object[] one(Object value) {
        return new Object[] {value};
    }

    /**
     * Defines a class that no compiler of Java would write, with one method: static int run(int).
     * Each instruction that begins with a negative number begins that line.
     */
    static Class<?> craft(String name, int version, int[] frames, int[] variables, int[]... code) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(), body = new ByteArrayOutputStream(), lines = new ByteArrayOutputStream();
        for (int[] part : code) {
            if (part[0] < 0) new DataOutputStream(lines).writeInt(body.size() << 16 | -part[0]);
            for (int it : part) if (it >= 0) body.write(it);
        }
        DataOutputStream out = new DataOutputStream(bytes);
        String[] texts = {name, "java/lang/Object", "run", "(I)I", "Code", "LineNumberTable", "LocalVariableTable",
            "StackMapTable", "<init>", "()V", "a", "b", "I", "J", "Ljava/lang/Object;"};
        out.writeLong(0xcafebabe00000000L | version);
        out.writeShort(20);
        for (String text : texts) { out.write(1); out.writeUTF(text); }
        // 16: this class. 17: Object. 19: its constructor.
        out.write(new byte[] {7, 0, 1, 7, 0, 2, 12, 0, 9, 0, 10, 10, 0, 17, 0, 18});
        for (int it : new int[] {1, 16, 17, 0, 0, 1, 9, 3, 4, 1, 5}) out.writeShort(it);
        out.writeInt(36 + body.size() + lines.size() + 2 * variables.length + frames.length - 2);
        out.writeInt(8 << 16 | 4);
        out.writeInt(body.size());
        body.writeTo(out);
        out.writeInt(3);
        out.writeShort(6); out.writeInt(2 + lines.size()); out.writeShort(lines.size() / 4); lines.writeTo(out);
        out.writeShort(7); out.writeInt(2 + 2 * variables.length); out.writeShort(variables.length / 5);
        for (int it : variables) out.writeShort(it);
        out.writeShort(8); out.writeInt(frames.length);
        for (int it : frames) out.write(it);
        out.writeShort(0);
        return define(bytes.toByteArray());
    }

    static Class<?> define(byte[] bytes) {
        return new ClassLoader() {
            Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
        }.define();
    }

    public static void main(String[] args) throws Throwable {
        for (String arg : args) {
            if (arg.equals("waits")) {
                say("ready");
                System.in.read();
                continue;
            }
            String[] names = arg.split("\\.");
            try {
                Class.forName(names[0]).getDeclaredMethod(names[1]).invoke(null);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }
    }
}
