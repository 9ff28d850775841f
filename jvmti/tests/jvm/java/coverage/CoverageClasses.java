import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Classes to describe, and reflection's description of them. */
public class CoverageClasses {
    static final Class<?>[] SAMPLES = {
        Sample.class, Inner.class, Map.Entry.class, Thread.State.class, int[][].class,
        String[].class, int.class, void.class, ((Runnable) () -> {}).getClass(),
    };

    abstract static class Sample<T> extends ArrayList<T> implements Comparable<String>, Serializable {
        private static final long serialVersionUID = 1;
        protected transient volatile List<T> items;
        int \u540d\ud835\udc00;

        public synchronized int compareTo(String other) { return 0; }
        abstract <U> U pick(U[] from, long index);
        private static native void outside(int... numbers);
    }

    class Inner {
        Object outer() { return CoverageClasses.this; }
    }

    static class Lazy {
        static int value = Integer.parseInt("1");
    }

    static Class<?> lazy() { return Lazy.class; }

    static String members(Class<?> type) {
        List<String> lines = new ArrayList<>();
        for (Field field : type.getDeclaredFields()) {
            lines.add(field.getType().getTypeName() + " " + field.getName() + " "
                    + field.getModifiers() + " " + field.isSynthetic());
        }
        for (Method method : type.getDeclaredMethods()) {
            List<String> parameters = new ArrayList<>();
            for (Class<?> parameter : method.getParameterTypes()) {
                parameters.add(parameter.getTypeName());
            }
            lines.add(method.getReturnType().getTypeName() + " " + method.getName()
                    + "(" + String.join(",", parameters) + ") "
                    + method.getModifiers() + " " + method.isSynthetic());
        }
        return String.join("\n", lines);
    }

    static Runnable checking(String name) { return () -> Coverage.check(name); }
}
