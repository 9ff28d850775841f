import java.lang.reflect.*;
import java.util.Random;

/** Calls each public method of the bridge with what no probed method would pass. */
class Forger {
    static int callAll(Class<?> bridge) throws Exception {
        Object[] arrays = {null, new Object[] {1}, new Object[20], new String[20], new Object[] {"1;true;Ia;Lb", new long[1], null}};
        Object[] odd = {"text", "1;true;Ia;Lb", new long[0], new byte[9], Thread.currentThread()};
        Random random = new Random(13);
        int calls = 0;
        for (Method method : bridge.getDeclaredMethods()) {
            if (!Modifier.isPublic(method.getModifiers())) continue;
            for (int i = 0; i < 2000; i++, calls++) {
                Class<?>[] types = method.getParameterTypes();
                Object[] arguments = new Object[types.length];
                for (int k = 0; k < types.length; k++) {
                    boolean isSmall = random.nextBoolean() || (method.getReturnType().isArray() && k == types.length - 1);
                    if (types[k] == int.class) arguments[k] = isSmall ? random.nextInt(40) - 20 : random.nextInt();
                    else if (types[k] == long.class) arguments[k] = random.nextLong();
                    else arguments[k] = (isSmall || types[k].isArray() ? arrays : odd)[random.nextInt(5)];
                }
                try {
                    method.invoke(null, arguments);
                } catch (InvocationTargetException | IllegalArgumentException e) {
                    // A bad array is an exception for the caller. Reflection takes a failed cast for its own.
                    if (!method.toString().contains("[]")) throw e;
                }
            }
        }
        return calls;
    }
}
